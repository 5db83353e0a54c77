/* The index that the user's own uv or pip would ask in place of PyPI. */
#pragma once

/* NULL if their variables and their settings files name none. */
char *wy_user_index(void);
