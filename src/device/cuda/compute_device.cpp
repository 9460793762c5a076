#include "device/cuda/compute_device.hpp"

#include <algorithm>
#include <vector>

#include "core/errors.hpp"
#include "device/cuda/driver.hpp"
#include "device/cuda/nvrtc.hpp"

namespace surewarp::cuda {
namespace {

using compute::Buffer;
using Handle = Driver::Handle;

/// A stream of its own in a card's primary context, which stays alive for the process's later jobs.
class Context {
 public:
  explicit Context(int ordinal) {
    api_->check(api_->device(&device_, ordinal), "find the device");
    api_->check(api_->retain_context(&context_, device_), "open the device");
    constexpr unsigned kIndependent = 1;
    Handle stream = nullptr;
    api_->check(enter().create_stream(&stream, kIndependent), "create a stream");
    stream_ = own(stream, api_->destroy_stream);
  }

  [[nodiscard]] Handle stream() const { return stream_.get(); }

  [[nodiscard]] int device() const { return device_; }

  /// The driver, with this context made current on the calling thread.
  [[nodiscard]] const Driver& enter() const {
    api_->check(api_->set_context(context_), "select the device");
    return *api_;
  }

  /// Gives `handle` an owner that calls `release` on it.
  [[nodiscard]] std::shared_ptr<void> own(Handle handle, Driver::Status (*release)(Handle)) const {
    return {handle, [api = api_, context = context_, release](Handle owned) {
              api->set_context(context);
              release(owned);
            }};
  }

 private:
  const Driver* api_ = &driver();
  int device_ = 0;
  Handle context_ = nullptr;
  std::shared_ptr<void> stream_;
};

class Program final : public compute::Program {
 public:
  Program(const Context& context, const std::string& image) : context_(context) {
    const Driver& api = context_.enter();
    Handle module = nullptr;
    api.check(api.load_module(&module, image.c_str()),
              "load the kernels (if the driver is older than NVRTC, use --device opencl:P:D)");
    module_ = context_.own(module, api.unload_module);
  }

  void launch(const std::string& kernel, const compute::Grid& grid,
              std::initializer_list<compute::Argument> arguments) override {
    const Driver& api = context_.enter();
    Handle& function = functions_[kernel];
    if (function == nullptr) {
      constexpr int kMaxDynamicSharedBytes = 8;
      api.check(api.get_function(&function, module_.get(), kernel.c_str()), "find " + kernel);
      api.check(api.set_function_attribute(function, kMaxDynamicSharedBytes,
                                           static_cast<int>(grid.local_bytes)),
                "reserve shared memory for " + kernel);
    }
    addresses_.clear();
    for (const compute::Argument& argument : arguments) addresses_.push_back(argument.address);
    api.check(api.launch(function, grid.groups, 1, 1, grid.group_size, 1, 1, grid.local_bytes,
                         context_.stream(), addresses_.data(), nullptr),
              "launch " + kernel);
  }

 private:
  Context context_;
  std::shared_ptr<void> module_;
  std::map<std::string, Handle> functions_;
  std::vector<const void*> addresses_;
};

class Device final : public compute::Device {
 public:
  Device(int ordinal, u64 max_bytes) : context_(ordinal), max_bytes_(max_bytes) {
    constexpr unsigned kSleepingWaitAndNoTiming = 3;
    const Driver& api = context_.enter();
    Handle event = nullptr;
    api.check(api.create_event(&event, kSleepingWaitAndNoTiming), "create an event");
    idle_ = context_.own(event, api.destroy_event);
  }

  [[nodiscard]] compute::Limits limits() const override {
    const Driver& api = context_.enter();
    std::size_t free = 0;
    std::size_t total = 0;
    api.check(api.memory_info(&free, &total), "measure free memory");
    using enum Driver::Attribute;
    return {std::min<u64>(free, max_bytes_),
            static_cast<u32>(api.attribute(max_shared_memory_per_block, context_.device())),
            static_cast<u32>(api.attribute(max_threads_per_block, context_.device()))};
  }

  std::unique_ptr<compute::Program> compile(const compute::Source& source) override {
    const int capability = driver().compute_capability(context_.device());
    return std::make_unique<Program>(context_, compile_with_nvrtc(full_text(source), capability));
  }

  Buffer allocate(u64 bytes) override {
    const Driver& api = context_.enter();
    Handle address = nullptr;
    api.check(api.allocate(&address, std::max<u64>(bytes, 1)), "allocate device memory");
    return context_.own(address, api.free);
  }

  void write(const Buffer& to, std::string_view bytes) override {
    transfer(to.get(), bytes.data(), bytes.size());
    wait();
  }

  void read_at(std::span<char> to, const Buffer& from, u64 offset) override {
    transfer(to.data(), static_cast<const char*>(from.get()) + offset, to.size());
    wait();
  }

  void copy(const Buffer& to, const Buffer& from, u64 bytes) override {
    transfer(to.get(), from.get(), bytes);
  }

  std::function<void()> record(std::function<void()> launches) override {
    constexpr int kRelaxedCapture = 2;
    const Driver& api = context_.enter();
    Handle graph = nullptr;
    Handle executable = nullptr;
    api.check(api.begin_capture(context_.stream(), kRelaxedCapture), "record launches");
    launches();
    api.check(api.end_capture(context_.stream(), &graph), "record launches");
    api.check(api.instantiate(&executable, context_.own(graph, api.destroy_graph).get(), 0),
              "record launches");
    return [this, owned = context_.own(executable, api.destroy_executable)] {
      const Driver& driver = context_.enter();
      driver.check(driver.launch_executable(owned.get(), context_.stream()), "replay launches");
    };
  }

  void finish() override {
    const Driver& api = context_.enter();
    api.check(api.record_event(idle_.get(), context_.stream()), "run the kernels");
    api.check(api.wait_for_event(idle_.get()), "run the kernels");
  }

 private:
  void transfer(void* to, const void* from, u64 bytes) {
    const Driver& api = context_.enter();
    if (bytes > 0) api.check(api.copy(to, from, bytes, context_.stream()), "copy memory");
  }

  void wait() {
    const Driver& api = context_.enter();
    api.check(api.wait_for_stream(context_.stream()), "run the kernels and copy memory");
  }

  Context context_;
  u64 max_bytes_;
  std::shared_ptr<void> idle_;
};

}  // namespace

std::unique_ptr<compute::Device> open_compute_device(const DeviceChoice& choice, u64 max_bytes) {
  return std::make_unique<Device>(choice.route.device, max_bytes);
}

}  // namespace surewarp::cuda
