// Does to files what its arguments say, such as "write a 512 1024 x" or "rename a b".
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { kMostWords = 5, kMostBytes = 4096 };

static long on_open_file(char** words) {
  const char* verb = words[0];
  const int syncs = strstr(verb, "sync") != NULL;
  const int extra =
      (!strcmp(verb, "through") ? O_DSYNC : 0) | (!strcmp(verb, "empty") ? O_TRUNC : 0);
  const int file = open(words[1], syncs ? O_RDONLY : O_RDWR | O_CREAT | extra, S_IRWXU);
  if (syncs) return !strcmp(verb, "fsync") ? fsync(file) : fdatasync(file);
  if (words[2] == NULL) return file;
  const long offset = strtol(words[2], NULL, 10);
  if (words[3] == NULL) return ftruncate(file, offset);
  char bytes[kMostBytes];
  for (int i = 0; i < kMostBytes; ++i) bytes[i] = words[4][0];
  const size_t count = strtoul(words[3], NULL, 10);
  if (strcmp(verb, "stream") != 0) return pwrite(file, bytes, count, offset);
  lseek(file, offset, SEEK_SET);
  return write(file, bytes, count);
}

static long carry_out(char** words) {
  if (!strcmp(words[0], "rename")) return rename(words[1], words[2]);
  if (!strcmp(words[0], "unlink")) return unlink(words[1]);
  if (!strcmp(words[0], "mkdir")) return mkdir(words[1], S_IRWXU);
  if (!strcmp(words[0], "rmdir")) return rmdir(words[1]);
  return on_open_file(words);
}

int main(int count, char** arguments) {
  if (chdir("disk") != 0) return 1;
  for (int i = 1; i < count; ++i) {
    char* words[kMostWords];
    for (int word = 0; word < kMostWords; ++word) words[word] = strsep(&arguments[i], " ");
    const long result = carry_out(words);
    if (result < 0) printf("%s: %s\n", words[0], strerrorname_np(errno));
    if (result > 0 && words[3] != NULL) printf("%ld\n", result);
  }
  return 0;
}
