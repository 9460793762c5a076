// A libnvrtc.so of version MAJOR.99, which no real one shares in the kernel cache. It compiles
// nothing: its output, such as "ptx 12990", is for stand_in_driver.cpp to take or refuse.

#include <algorithm>
#include <array>
#include <string>

namespace {

constexpr int kMinor = 99;
constexpr std::array kTargets{MAJOR < 13 ? 60 : 75, 80, 90};

int size_of_image(std::size_t* size) {
  *size = 16;
  return 0;
}

int write_image(char* image, const std::string& kind) {
  std::ranges::copy(kind + std::to_string(1000 * MAJOR + 10 * kMinor), image);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

int nvrtcVersion(int* major, int* minor) {
  *major = MAJOR;
  *minor = kMinor;
  return 0;
}

int nvrtcGetNumSupportedArchs(int* count) {
  *count = kTargets.size();
  return 0;
}

int nvrtcGetSupportedArchs(int* targets) {
  std::ranges::copy(kTargets, targets);
  return 0;
}

int nvrtcCreateProgram() { return 0; }
int nvrtcDestroyProgram() { return 0; }
int nvrtcCompileProgram() { return 0; }
int nvrtcGetProgramLogSize() { return 1; }
int nvrtcGetProgramLog() { return 1; }
int nvrtcGetCUBINSize(void* /*program*/, std::size_t* size) { return size_of_image(size); }
int nvrtcGetPTXSize(void* /*program*/, std::size_t* size) { return size_of_image(size); }
int nvrtcGetCUBIN(void* /*program*/, char* image) { return write_image(image, "cubin "); }
int nvrtcGetPTX(void* /*program*/, char* image) { return write_image(image, "ptx "); }
}
// NOLINTEND(readability-identifier-naming)
