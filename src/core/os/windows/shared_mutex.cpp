#include "core/os/shared_mutex.hpp"

#include "core/os/windows/win32.hpp"

namespace surewarp {

struct SharedMutex::Native : SRWLOCK {};

SharedMutex::SharedMutex() : native_(std::make_unique<Native>()) {
  InitializeSRWLock(native_.get());
}

SharedMutex::~SharedMutex() = default;

void SharedMutex::lock() { AcquireSRWLockExclusive(native_.get()); }
void SharedMutex::unlock() { ReleaseSRWLockExclusive(native_.get()); }
void SharedMutex::lock_shared() { AcquireSRWLockShared(native_.get()); }
void SharedMutex::unlock_shared() { ReleaseSRWLockShared(native_.get()); }

}  // namespace surewarp
