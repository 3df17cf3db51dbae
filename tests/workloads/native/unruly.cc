// Preloaded into either runtime, this does what native libraries do to a profiler. A thread waits
// for the name of each act in the FIFO that UNRULY_FIFO names, does it, and prints a RESULT line
// that counts what went wrong. UNRULY_SIGNAL is the signal that the profiler would sample with.

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

int64_t CpuMicroseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1'000'000 + now.tv_nsec / 1000;
}

__attribute__((noinline)) void Spin(int64_t microseconds) {
  for (const int64_t end = CpuMicroseconds() + microseconds; CpuMicroseconds() < end;) {
    for (int i = 0; i < 50'000; ++i) asm volatile("");
  }
}

// Counts the calls that a signal cut short.
int Wait() {
  int interrupted = 0;
  for (int i = 0; i < 1000; ++i) {
    Spin(300);
    const timespec pause{0, 100'000};
    if (ppoll(nullptr, 0, &pause, nullptr) != 0) ++interrupted;
    if (nanosleep(&pause, nullptr) != 0) ++interrupted;
  }
  return interrupted;
}

// Uses a second of CPU with every signal blocked, and then ends the thread so.
int Deaf() {
  std::thread([] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    Spin(1'000'000);
    sleep(1);
  }).join();
  return 0;
}

// Spins for several of the walker's batches, since an exec loses the last one.
int Exec() {
  Spin(800'000);
  execl("/bin/sh", "sh", "-c",
        "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done; echo RESULT exec=0", nullptr);
  return errno;
}

// A thread spends a second in system calls, and ends well before the recording does.
int Burst() {
  std::thread([] {
    std::array<char, 65536> bytes{};
    while (CpuMicroseconds() < 1'000'000 && getrandom(bytes.data(), bytes.size(), 0) > 0) {
    }
  }).join();
  sleep(1);
  return 0;
}

int Churn() {
  for (int i = 0; i < 3000; ++i) std::thread(Spin, 300).join();
  return 0;
}

// Counts the children that did not exit cleanly.
int Fork() {
  int failed = 0;
  for (int i = 0; i < 20; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      Spin(5000);
      _exit(0);
    }
    int status = 0;
    if (waitpid(child, &status, 0) != child || status != 0) ++failed;
  }
  return failed;
}

// Leaves a child that has all its descriptors, and becomes a program that keeps starting threads.
int Abandon() {
  if (fork() == 0) _exit(pause());
  execl("/usr/bin/python3", "python3", "-c",
        "import sys, threading, time\n"
        "reader = threading.Thread(target=sys.stdin.read)\n"
        "reader.start()\n"
        "def spin():\n"
        "    while time.thread_time() < 0.1: sum(range(10000))\n"
        "for _ in range(8): (thread := threading.Thread(target=spin)).start(); thread.join()\n"
        "print('RESULT abandon=0', flush=True)\n",
        nullptr);
  return errno;
}

int Work() {
  Spin(600'000);
  return 0;
}

// Libraries. Each is a copy of plugin.c in the working folder.

using PluginWork = void (*)(int64_t);
PluginWork g_plugin_work = nullptr;

void* OpenPlugin(int number) {
  void* library = dlopen(("./plugin-" + std::to_string(number) + ".so").c_str(), RTLD_NOW);
  if (library != nullptr)
    g_plugin_work = reinterpret_cast<PluginWork>(dlsym(library, "plugin_work"));
  return library;
}

// Loads, uses and frees one beside threads that live in malloc.
int Load() {
  const auto allocate = [](const std::stop_token& stop) {
    for (size_t size = 1; !stop.stop_requested(); size = size * 7 % 100'003) {
      void* volatile block = malloc(size);
      free(block);
    }
  };
  const std::array allocators{std::jthread(allocate), std::jthread(allocate)};
  for (const int64_t end = CpuMicroseconds() + 400'000; CpuMicroseconds() < end;) {
    void* library = OpenPlugin(0);
    if (library == nullptr) return 1;
    g_plugin_work(1);
    if (dlclose(library) != 0) return 1;
  }
  return 0;
}

// Loads all that there are.
int Hoard() {
  int count = 0;
  while (OpenPlugin(count) != nullptr) ++count;
  return count == 0 ? 1 : 0;
}

// Works in the last of those.
int Use() {
  for (const int64_t end = CpuMicroseconds() + 400'000; CpuMicroseconds() < end;) {
    g_plugin_work(1'000'000);
  }
  return 0;
}

// Signals.

int SampleSignal() { return atoi(getenv("UNRULY_SIGNAL")); }

struct sigaction g_earlier_action;
std::atomic<int> g_own_signals;
std::atomic<int> g_stray_signals;

// Takes the signal, and passes on to the earlier handler what is not its own.
int Listen() {
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  action.sa_sigaction = [](int signal, siginfo_t* info, void* context) {
    if (info->si_code != SI_TKILL) ++(info->si_code == SI_QUEUE ? g_own_signals : g_stray_signals);
    if (info->si_code != SI_QUEUE && g_earlier_action.sa_handler != SIG_DFL) {
      g_earlier_action.sa_sigaction(signal, info, context);
    }
  };
  return sigaction(SampleSignal(), &action, &g_earlier_action);
}

// After Listen: counts its own signals that do not come, and the profiler's that do.
int Talk() {
  constexpr int kSent = 100;
  g_own_signals = g_stray_signals = 0;
  for (int i = 0; i < kSent; ++i) {
    pthread_sigqueue(pthread_self(), SampleSignal(), {});
    Spin(3000);
  }
  return std::abs(kSent - g_own_signals) + g_stray_signals;
}

// Takes the signal with a handler that is good for one delivery.
int ListenOnce() {
  return sysv_signal(SampleSignal(), [](int) {}) == SIG_ERR ? 1 : 0;
}

// Calls the signal's handler as a careless library does that has saved it.
int Misuse() {
  struct sigaction action = {};
  if (sigaction(SampleSignal(), nullptr, &action) != 0 || action.sa_handler == SIG_DFL) return 1;
  siginfo_t info{};
  info.si_code = POLL_IN;
  action.sa_sigaction(SampleSignal(), &info, nullptr);
  action.sa_sigaction(SampleSignal(), nullptr, nullptr);
  return 0;
}

// Descriptors.

std::vector<int> g_sockets;
std::array<bool, 1024> g_spared;

// Those that are open now are the runtime's, which would go on using their numbers.
int Spare() {
  for (int fd = 0; fd < std::ssize(g_spared); ++fd) g_spared[fd] = fcntl(fd, F_GETFD) >= 0;
  return 0;
}

// Closes all others, and takes their numbers again for sockets of its own.
int Close() {
  for (int fd = 0; fd < std::ssize(g_spared); ++fd) {
    if (!g_spared[fd]) close(fd);
  }
  for (std::array<int, 2> pair{}; g_sockets.size() < 200;) {
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair.data()) != 0) return 1;
    g_sockets.insert(g_sockets.end(), pair.begin(), pair.end());
  }
  return 0;
}

// Counts those that something has closed, shut down or written to.
int Inspect() {
  int touched = 0;
  for (const int fd : g_sockets) {
    pollfd entry{fd, POLLIN | POLLRDHUP, 0};
    touched += poll(&entry, 1, 0);
  }
  return touched;
}

// Counts how many of 900 files cannot be open at once.
int OpenFiles() {
  std::array<int, 900> files{};
  for (int& fd : files) fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
  int failed = 0;
  for (const int fd : files) failed += close(fd) != 0 ? 1 : 0;
  return failed;
}

// Threads.

// Counts those that cannot be started. They are detached, and have small stacks.
int StartThreads(int count, const char* name, void* (*body)(void*)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 128 << 10);
  int failed = 0;
  for (int i = 0; i < count; ++i) {
    pthread_t thread{};
    if (pthread_create(&thread, &attributes, body, nullptr) != 0) {
      ++failed;
      continue;
    }
    pthread_setname_np(thread, name);
    pthread_detach(thread);
  }
  pthread_attr_destroy(&attributes);
  return failed;
}

// 100,000 threads, of which every 500th stays long enough to be found.
int Throng() {
  std::vector<std::jthread> stayers;
  for (int i = 0; i < 200; ++i) {
    stayers.emplace_back([] {
      Spin(1000);
      usleep(300'000);
    });
    for (int group = 0; group < 50; ++group) {
      std::array<std::jthread, 10> threads;
      for (std::jthread& thread : threads) thread = std::jthread([] {});
    }
  }
  return 0;
}

int Busy() {
  return StartThreads(50, "busy", [](void*) -> void* {
    for (;;) Spin(1000);
  });
}

// Event loops to which nothing ever happens.
int Loops() {
  return StartThreads(500, "loop", [](void*) -> void* {
    const int events = epoll_create1(EPOLL_CLOEXEC);
    for (epoll_event event{};;) epoll_wait(events, &event, 1, -1);
  });
}

constexpr int kCrowd = 5000;
constexpr int kEmployed = 5;
std::array<sem_t, kCrowd> g_tasks;
std::atomic<int> g_members;
sem_t g_task_done;

// Each of its threads waits for a task of its own.
int Crowd() {
  for (sem_t& task : g_tasks) sem_init(&task, 0, 0);
  sem_init(&g_task_done, 0, 0);
  return StartThreads(kCrowd, "crowd", [](void*) -> void* {
    sem_t& task = g_tasks[g_members++];
    while (sem_wait(&task) != 0) continue;
    Spin(300'000);
    sem_post(&g_task_done);
    for (;;) pause();
  });
}

// Has threads from all over that crowd work for 1.5 s in all. They take turns: one that competes
// for a core can run between the kernel's ticks for a long time, and CPU timers fire only on those.
int Employ() {
  for (int i = 0; i < kCrowd; i += kCrowd / kEmployed) {
    sem_post(&g_tasks[i]);
    while (sem_wait(&g_task_done) != 0) continue;
  }
  return 0;
}

void Serve(const std::string& fifo) {
  const std::map<std::string, int (*)()> acts = {
      {"wait", Wait},       {"deaf", Deaf},       {"exec", Exec},     {"fork", Fork},
      {"load", Load},       {"churn", Churn},     {"burst", Burst},   {"abandon", Abandon},
      {"work", Work},       {"hoard", Hoard},     {"use", Use},       {"listen", Listen},
      {"talk", Talk},       {"once", ListenOnce}, {"misuse", Misuse}, {"close", Close},
      {"inspect", Inspect}, {"files", OpenFiles}, {"throng", Throng}, {"busy", Busy},
      {"loops", Loops},     {"crowd", Crowd},     {"employ", Employ}, {"spare", Spare}};
  for (std::string name; std::ifstream(fifo) >> name;) {
    printf("RESULT %s=%d\n", name.c_str(), acts.at(name)());
    fflush(stdout);
  }
}

__attribute__((constructor)) void Start() {
  if (const char* fifo = getenv("UNRULY_FIFO")) std::thread(Serve, std::string(fifo)).detach();
  unsetenv("LD_PRELOAD");
}

}  // namespace
