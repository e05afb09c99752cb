/* For placement_test.cpp, whose diffs quote it. */
#include <stdio.h>

static inline void
say(const char *text)
{
	puts(text);
}

int
main(int argc, char **argv)
{
	/* Never so many. */
	if (argc > 100)
		puts(argv[100]);

	say("first");
	printf("%d %s\n",
		   1, "second");
	return 0;
}
