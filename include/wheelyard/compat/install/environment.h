/* The environment that a user means when they name none. */
#pragma once

/*
 * The interpreter of the first of these, or NULL:
 *
 * 1. the active virtual environment, or an active conda environment other than base;
 * 2. a .venv, a venv or ComfyUI's python_embeded, in this folder or the nearest above it;
 * 3. the environment that this program is installed in, if that has torch;
 * 4. conda's base environment, if that is active;
 * 5. the first Python on PATH.
 *
 * The environment that uvx or pipx has made to run this program is never taken.
 */
char *wy_environment_find_python(void);

/* The folder of the uv project whose environment has this interpreter; NULL if there is none. */
char *wy_environment_uv_project(const char *interpreter);
