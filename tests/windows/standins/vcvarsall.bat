@rem Takes the arguments of Microsoft's, and sets some of its variables; the compiler is MinGW.
@echo off
if not "%1"=="x64" exit /b 1
if not "%2"=="-vcvars_ver" exit /b 1
set "VCToolsVersion=%3"
set "VSINSTALLDIR=%~dp0..\..\.."
set "WindowsSdkDir=C:\Program Files (x86)\Windows Kits\10"
set "PATH=C:\msvc;C:\mingw\bin;%PATH%"
echo [vcvarsall.bat] Environment initialized for: 'x64'
