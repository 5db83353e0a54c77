unit_tests += {'publication': files('publication.c')}
