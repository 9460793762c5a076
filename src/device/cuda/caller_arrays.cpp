#include "device/cuda/caller_arrays.hpp"

#include <array>

#include "core/errors.hpp"
#include "device/cuda/backend.hpp"

namespace surewarp::cuda {
namespace {

std::uintptr_t address_of(const CallerArray& array) {
  return reinterpret_cast<std::uintptr_t>(array.data);
}

struct Place {
  int card;
  bool shared;  ///< managed or pinned memory, which the other cards reach too
};

/// The driver's query, unlike the runtime's, needs no context and makes none.
std::optional<Place> place_of(const void* memory) {
  // The first step of all work on a caller's device memory, which no choice rule stands before.
  if (compiled_code() == nullptr) throw resource_error("{}", why_no_compiled_code());
  constexpr std::array kTypeManagedAndCard{2, 8, 9};  // CUpointer_attribute
  constexpr int kDeviceMemory = 2;                    // CUmemorytype
  int type = 0;
  int managed = 0;
  int card = 0;
  std::array<void*, 3> answers{&type, &managed, &card};
  const Driver& api = driver();
  api.check(
      api.pointer_attributes(answers.size(), kTypeManagedAndCard.data(), answers.data(), memory),
      "look up a pointer");
  if (type == 0) return std::nullopt;
  return Place{card, type != kDeviceMemory || managed != 0};
}

}  // namespace

void require_aligned(const CallerArray& array) {
  constexpr u64 kMaxCount = u64{1} << 58;
  if (array.count == 0) return;
  if (array.data == nullptr) throw input_error("the pointer to the {} is null", array.name);
  if (array.count > kMaxCount) throw input_error("no memory holds {} elements", array.count);
  if (address_of(array) % array.element_bytes != 0) {
    throw input_error("the pointer to the {} is not aligned to the element's size, {}", array.name,
                      array.element_bytes);
  }
}

bool overlap(const CallerArray& one, const CallerArray& other) {
  return one.count > 0 && other.count > 0 && address_of(one) < address_of(other) + other.bytes() &&
         address_of(other) < address_of(one) + one.bytes();
}

std::optional<Context> context_for(std::initializer_list<CallerArray> arrays,
                                   Error (*not_on_card)(std::string_view name)) {
  std::optional<Place> common;
  const char* settled_by = nullptr;
  for (const CallerArray& array : arrays) {
    if (array.count == 0) continue;
    require_aligned(array);
    const std::optional<Place> place = place_of(array.data);
    if (!place) throw not_on_card(array.name);
    if (!common || (common->shared && !place->shared)) {
      common = place;
      settled_by = array.name;
    } else if (!place->shared && place->card != common->card) {
      throw input_error("the {} and the {} lie on different cards, {} and {}", array.name,
                        settled_by, place->card, common->card);
    }
  }
  if (!common) return std::nullopt;
  auto context = Context::current();
  if (context && (common->shared || context->card() == common->card)) return context;
  context = Context::primary(common->card);
  context->keep_open();  // work may still be queued when the call returns
  return context;
}

}  // namespace surewarp::cuda
