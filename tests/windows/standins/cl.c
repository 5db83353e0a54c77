/* A compiler that only shows how it was called. */
#include <stdio.h>

int main(int argc, char **argv)
{
    printf("given:");
    for (int i = 1; i < argc; i++)
        printf(" [%s]", argv[i]);
    return puts("") < 0;
}
