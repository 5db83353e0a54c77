/*
 * Keeps Wine's desktop open. Otherwise the first program to need it starts it, and it holds that
 * program's pipes for as long as their reader waits.
 */
#include <windows.h>

int main(void)
{
    GetDesktopWindow();
    CloseHandle(CreateFileA("desktop-is-open", GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL));
    Sleep(INFINITE);
}
