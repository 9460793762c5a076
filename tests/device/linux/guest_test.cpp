// How the five jobs share cards with their caller and with other processes.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <thread>

#include "components/solve/engine.hpp"
#include "device/cuda/backend.hpp"
#include "device/select.hpp"
#include "index/sort/sorters.hpp"
#include "separation/stripes.hpp"
#include "support/support.hpp"
#include "surewarp/components.hpp"
#include "surewarp/index.hpp"
#include "surewarp/mersenne.hpp"
#include "surewarp/scan.hpp"

namespace surewarp {
namespace {

using test::fails_with;
using testing::EndsWith;
using testing::HasSubstr;
using Handle = cuda::Driver::Handle;

constexpr std::array<u32, 4> kEnds{0, 1, 1, 0};  // the sources, then the targets

separation::Model small_model(const RunOptions& run) {
  const auto unit = separation::stripe_19(4, 4, 4);
  return {unit, separation::strewn_stars(unit, 8), {.run = run}};
}

void find_components(const RunOptions& run, bool strong) {
  const components::EdgeList graph{3, {kEnds.data(), 2}, {kEnds.data() + 2, 2}};
  EXPECT_EQ(components::of_edges(graph, {.strong = strong, .run = run}).components, 2);
}

/// Jobs on host memory. The emulator runs no portable kernel, so `mersenne` fails its check there.
const std::map<std::string, void (*)(const RunOptions&)>& jobs() {
  static const std::map<std::string, void (*)(const RunOptions&)> all{
      {"scan",
       [](const RunOptions& run) {
         std::array<u32, 4> sums{};
         scan::scan_array(kEnds, sums, {.run = run});
         EXPECT_EQ(sums.back(), 2);
       }},
      {"weak components", [](const RunOptions& run) { find_components(run, false); }},
      {"strong components", [](const RunOptions& run) { find_components(run, true); }},
      {"index",
       [](const RunOptions& run) {
         std::string text = "GATTACA";
         index::burrows_wheeler(text, text, {.run = run});
         EXPECT_EQ(text, "ACTGATA");
       }},
      {"mersenne",
       [](const RunOptions& run) {
         try {
           EXPECT_EQ(mersenne::test(127, {.run = run}).prime, true);
         } catch (const Error& error) {
           if (error.kind() != ErrorKind::check || test::cuda_job_devices()[0] == "cpu") throw;
         }
       }},
      {"separation", [](const RunOptions& run) { small_model(run); }}};
  return all;
}

class Guest : public test::OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    if (route().api == Api::cpu) GTEST_SKIP() << "the CPU has no contexts";
    const SharedLibrary library = cuda::load_driver().value();
    library.bind(create_context, "cuCtxCreate_v2");
    library.bind(destroy_context, "cuCtxDestroy_v2");
    library.bind(primary_state_, "cuDevicePrimaryCtxGetState");
    ASSERT_EQ(cuda::driver().device_count(&cards), 0);
  }

  static Handle current() {
    Handle context = nullptr;
    EXPECT_EQ(cuda::driver().current_context(&context), 0);
    return context;
  }

  [[nodiscard]] bool is_open(int card) const {
    unsigned flags = 0;
    int active = 0;
    EXPECT_EQ(primary_state_(card, &flags, &active), 0);
    return active != 0;
  }

  /// The arrays lie in the thread's context if that is on this test's card.
  void expect_context_kept() {
    const Handle callers = current();
    for (const auto& [name, job] : jobs()) {
      job(run_options());
      EXPECT_EQ(current(), callers) << name;
    }
    {
      const auto own = cuda::Context::current();
      const int card = route().device;
      const cuda::Gpu gpu(own && own->card() == card ? *own : cuda::Context::primary(card), 0);
      const auto ends = gpu.allocate<u32>(kEnds.size());
      const auto out = gpu.allocate<u32>(kEnds.size());
      gpu.copy(ends.data(), kEnds.data(), sizeof kEnds);
      EXPECT_EQ(scan::scan_device_array(ends.span(), out.span(), nullptr).device,
                to_string(route()));
      EXPECT_EQ(current(), callers);
      scan::start_device_scan(ends.span(), out.span(), nullptr, {.wrap = true});
      EXPECT_EQ(current(), callers);
      components::EdgeList graph{3, {ends.data(), 2}, {ends.data() + 2, 2}};
      EXPECT_EQ(components::of_device_edges(graph, out.data(), nullptr), 2);
      EXPECT_EQ(current(), callers);
      const components::Csr loop{{ends.data(), 2}, {ends.data(), 1}, /*symmetric=*/true};
      EXPECT_EQ(components::of_device_csr(loop, out.data(), nullptr), 1);  // keeps memory there
      EXPECT_EQ(current(), callers);
      graph.vertices = 1;
      EXPECT_THROW(components::of_device_edges(graph, out.data(), nullptr), Error);
    }
    EXPECT_EQ(current(), callers);
  }

  int cards = 0;
  int (*create_context)(Handle*, unsigned flags, int card) = nullptr;
  int (*destroy_context)(Handle) = nullptr;

 private:
  int (*primary_state_)(int card, unsigned* flags, int* active) = nullptr;
};

TEST_P(Guest, LeavesAThreadWithoutAContextSoAndOpensNoOtherCard) {
  const int other = (route().device + 1) % cards;
  const bool was_open = is_open(other);
  std::jthread([&] {
    ASSERT_EQ(current(), nullptr);
    expect_context_kept();
  }).join();
  EXPECT_TRUE(is_open(route().device));
  EXPECT_EQ(is_open(other), was_open || cards == 1);
}

TEST_P(Guest, KeepsThePrimaryContextOfAnyCard) {
  for (int card = 0; card < std::min(cards, 2); ++card) {
    const cuda::Context primary = cuda::Context::primary(card);
    const cuda::CardInUse in_use(primary);
    expect_context_kept();
  }
}

TEST_P(Guest, KeepsTheCallersOwnContextAlsoWhenAModelIsDestroyedInIt) {
  std::optional model = small_model(run_options());
  Handle own = nullptr;
  ASSERT_EQ(create_context(&own, 0, route().device), 0);
  expect_context_kept();
  model.reset();
  EXPECT_EQ(current(), own);
  EXPECT_EQ(destroy_context(own), 0);
}

TEST_P(Guest, UsesNoMemoryOfAContextThatIsGone) {
  for (int turn = 0; turn < 2; ++turn) {
    Handle own = nullptr;
    ASSERT_EQ(create_context(&own, 0, route().device), 0);
    expect_context_kept();
    EXPECT_EQ(destroy_context(own), 0);
  }
}

TEST_P(Guest, RefusesTheCardInAForkedChild) {
  std::optional<cuda::Gpu> gpu(std::in_place, route().device, 0);
  auto memory = gpu->allocate<u32>(1);
  const pid_t child = fork();
  if (child == 0) {
    const auto refused = [](const std::function<void()>& use) {
      return static_cast<bool>(fails_with(ErrorKind::resource, "was forked", use));
    };
    const bool both = refused([&] { gpu->zero(memory.data(), 1); }) &&
                      refused([&] { jobs().at("scan")(run_options()); });
    memory = {};
    gpu.reset();
    _exit(both ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

RUN_ON_DEVICES(Guest, test::cuda_job_devices());

/// Needs the stand-in driver. A real card is filled by tests/cli/test_devices.py.
class TwoCards : public Guest {
 protected:
  void TearDown() override {
    for (const char* name : {"STAND_IN_CARD_0", "STAND_IN_CARD_1"}) unsetenv(name);
  }

  static void take(int card, const char* how) {
    setenv(fmt::format("STAND_IN_CARD_{}", card).c_str(), how, 1);
  }

  RunOptions asking_for(const std::string& device) {
    notices.clear();
    return {.device = device, .on_notice = [this](std::string_view text) { notices += text; }};
  }

  std::string notices;
};

// The last leaves room for a context, but for nothing else.
constexpr std::array kWaysToBeTaken{"busy", "prohibited", "0", "32"};

TEST_P(TwoCards, ATakenCardGivesWayUnlessItWasNamed) {
  const bool was_open = is_open(0);
  for (const char* how : kWaysToBeTaken) {
    take(0, how);
    for (const auto& each : jobs()) {
      SCOPED_TRACE(fmt::format("{} on a card that is {}", each.first, how));
      each.second(asking_for("gpu"));
      EXPECT_THAT(notices, testing::ContainsRegex("skipping emulator .cuda:0.: .*using .*cuda:1"));
      for (const char* name : {"0", "cuda:0"}) {
        EXPECT_TRUE(fails_with(ErrorKind::resource,
                               "emulator (cuda:0): ", [&] { each.second(asking_for(name)); }));
      }
      EXPECT_TRUE(fails_with(ErrorKind::resource, "emulator (cuda:0): ", [&] {
        each.second({.assignment = Assignment{.gpu_type = "NVIDIA", .gpu_device_num = 0}});
      }));
    }
  }
  EXPECT_EQ(is_open(0), was_open);
}

TEST_P(TwoCards, OnlyAutoGoesOnToTheCpu) {
  for (const char* how : kWaysToBeTaken) {
    take(0, how);
    take(1, "32");
    const Job job(asking_for("auto"));
    index::Sorters sorters(job, std::nullopt);
    sorters.plan(1000, 32, [](u64 /*rows*/) { return u64{0}; });
    EXPECT_EQ(sorters.names(), "cpu");
    EXPECT_THAT(notices, HasSubstr("(cuda:1): the job needs at least"));
    for (const char* name : {"gpu", "all"}) {
      EXPECT_TRUE(fails_with(ErrorKind::resource, "is available; pass --device cpu",
                             [&] { jobs().at("index")(asking_for(name)); }));
    }
  }
}

TEST_P(TwoCards, AForestThatOutgrowsOneMovesToTheNext) {
  const Job job(asking_for("gpu"));
  DeviceChoice choice = components::choose_engine(job);
  const auto engine = components::Engine::create(job, choice, 0);
  engine->reserve(2);
  engine->add({kEnds.data(), kEnds.data() + 2, 2});
  take(0, "32");
  engine->reserve(5);
  EXPECT_EQ(engine->finish(5).components, 4);
  EXPECT_THAT(choice.name, EndsWith("(cuda:1)"));
}

TEST_P(TwoCards, ArraysOnTwoCardsAreRefused) {
  const auto here = cuda::Gpu(0, 0).allocate<u32>(1);
  const auto there = cuda::Gpu(1, 0).allocate<u32>(1);
  EXPECT_TRUE(fails_with(ErrorKind::input, "the input and the output lie on different cards",
                         [&] { scan::scan_device_array(here.span(), there.span(), nullptr); }));
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(TwoCards);
RUN_ON_DEVICES(TwoCards, [] {
  std::vector<std::string> names = test::cuda_job_devices();
  std::erase_if(names, [](const std::string& name) { return name != "emulator"; });
  return names;
}());

}  // namespace
}  // namespace surewarp
