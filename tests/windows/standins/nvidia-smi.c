/* Answers the probe's one query as a desktop with a Blackwell card does. */
#include <stdio.h>

int main(void)
{
    puts("NVIDIA GeForce RTX 5090, 12.0, 581.57");
    return 0;
}
