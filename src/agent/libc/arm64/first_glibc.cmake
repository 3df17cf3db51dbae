# The port began with this release, so no symbol has an older version.
set(FIRST_GLIBC 2.17)
