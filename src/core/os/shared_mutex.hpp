#pragma once

#include <memory>
#include <shared_mutex>

namespace surewarp {

/// In place of std::shared_mutex, which in mingw-w64 silently locks nothing when two threads are
/// the first to use it.
class SharedMutex {
 public:
  SharedMutex();
  SharedMutex(const SharedMutex&) = delete;
  SharedMutex& operator=(const SharedMutex&) = delete;
  ~SharedMutex();

  void lock();
  void unlock();
  void lock_shared();
  void unlock_shared();

 private:
  struct Native;
  std::unique_ptr<Native> native_;
};

}  // namespace surewarp
