// Two processes with a known race between them. The argument says which. It exits with 1 if it
// lost.
#include <fcntl.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static struct Shared {
  volatile int count;
  volatile int is_taken;
  sem_t locks[2];
  char text[64];
} * shared;

// No system call lies between the load and the store.
__attribute__((noinline)) void add_one(int who) {
  (void)who;
  const int seen = shared->count;
  shared->count = seen + 1;
}

// The same under a spinlock that never sleeps, which is right.
__attribute__((noinline)) void add_under_lock(int who) {
  while (__sync_lock_test_and_set(&shared->is_taken, 1)) continue;
  add_one(who);
  __sync_lock_release(&shared->is_taken);
}

// Only one of the two may make the file.
void create_once(int who) {
  (void)who;
  if (open("file", O_RDONLY) < 0 && open("file", O_WRONLY | O_CREAT, 0600) >= 0) {
    __sync_fetch_and_add(&shared->count, 2);
  }
}

void lock_both(int who) {
  sem_wait(&shared->locks[who]);
  usleep(0);
  sem_wait(&shared->locks[1 - who]);
  __sync_fetch_and_add(&shared->count, 1);
  sem_post(&shared->locks[0]);
  sem_post(&shared->locks[1]);
}

// The access is in the C library.
__attribute__((noinline)) void copy_text(int who) {
  static volatile size_t size = sizeof(shared->text);
  memset(shared->text, 'a' + who, size);
  __sync_fetch_and_add(&shared->count, 1);
}

int main(int count, char** words) {
  const struct {
    const char* name;
    void (*work)(int who);
  } races[] = {{"add", add_one},
               {"locked", add_under_lock},
               {"create", create_once},
               {"deadlock", lock_both},
               {"copy", copy_text}};
  shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  for (int who = 0; who < 2; ++who) sem_init(&shared->locks[who], 1, 1);
  usleep(1);
  for (int who = 0; who < 2 && count > 1; ++who) {
    if (fork() != 0) continue;
    for (size_t i = 0; i < sizeof(races) / sizeof(*races); ++i) {
      if (strcmp(races[i].name, words[1]) == 0) races[i].work(who);
    }
    _exit(0);
  }
  while (wait(NULL) > 0) continue;
  return shared->count != 2;
}
