#include <algorithm>
#include <numeric>
#include <vector>

#include "device/cuda/executor.cuh"
#include "device/cuda/staging.hpp"
#include "index/check/proof.hpp"

namespace surewarp::index::check {

class Card : public cuda::CudaExecutor {
 public:
  Card(const Job& job, cuda::Gpu& gpu) : CudaExecutor(gpu), job_(job) {}

  /// The host never holds the array.
  void load(FilePart part, u64 bytes, char* memory) const {
    cuda::upload_in_pieces(gpu(), job_.threads(), memory, bytes,
                           [&](u64 at, std::span<char> piece) {
                             job_.poll();
                             part.file->read(part.offset + at, piece);
                           });
  }

  /// Walks differ in length, so a thread takes several. Launches are kept short, for progress and
  /// for a display's watchdog, and a thread that is left alone with a long walk gives up.
  template <class Block>
  [[nodiscard]] Tally walk(const Rows<Block>& rows) const {
    constexpr u64 kMaxRowsAThread = 512 * kKiB;
    const u64 walks = rows.walks();
    const u64 each = std::max<u64>(512 >> std::min(rows.samples.interval_bits, 16U), 1);
    const u64 threads = std::min(divide_up(walks, each), kMaxWalkingThreads);
    const auto row_counts = allocate<u32>(threads);
    const auto fault_word = load_array<u32>(*this, {}, 0, 1);
    u32* counts = row_counts.data();
    u32* found = fault_word.data();
    std::vector<u32> counted(threads);
    Tally all;
    for (u64 first = 0; first < walks && all.faults == 0; first += threads * each) {
      const u64 launched = std::min(threads, divide_up(walks - first, each));
      for_each("walk the rows", launched, [=] HOST_DEVICE(u64 i) {
        const u64 begin = first + i * each;
        const u64 end = begin + each < walks ? begin + each : walks;
        const Tally tally = rows.template walk<1>(begin, end, kMaxRowsAThread);
        counts[i] = static_cast<u32>(tally.rows);
        if (tally.faults != 0) fetch_or(found, tally.faults);
      });
      download(&all.faults, found, 1);
      download(counted.data(), counts, launched);
      all.rows = std::accumulate(counted.data(), counted.data() + launched, all.rows);
      job_.progress("verifying", all.rows, rows.text.length() + 1);
    }
    return all;
  }

 private:
  const Job& job_;
};

bool prove_on_gpu(const Job& job, cuda::Gpu& gpu, const StoredBwt& bwt) {
  const cuda::CardInUse in_use(gpu.context());
  return prove_on(Card(job, gpu), bwt);
}

}  // namespace surewarp::index::check
