#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/errors.hpp"
#include "io/decoders.hpp"

namespace surewarp::io {
namespace {

class GzipDecoder final : public Decoder {
 public:
  explicit GzipDecoder(Input source) : source_(std::move(source)) { isal_inflate_init(&state_); }

  u64 read(std::span<char> buffer) override {
    u64 done = 0;
    while (done < buffer.size() && (in_member_ || start_member())) {
      const bool starved = !refill();
      const auto room = static_cast<u32>(std::min(buffer.size() - done, kGiB));
      state_.next_out = reinterpret_cast<u8*>(buffer.data() + done);
      state_.avail_out = room;
      if (const int status = isal_inflate(&state_); status < 0) {
        throw input_error("{}: the gzip data is damaged{}", source_.name(),
                          status == ISAL_INCORRECT_CHECKSUM ? ": its CRC does not match" : "");
      }
      done += room - state_.avail_out;
      in_member_ = state_.block_state != ISAL_BLOCK_FINISH;
      if (in_member_ && starved && state_.avail_out == room) {
        throw input_error("{}: the gzip data is cut short; fetch or copy the file again",
                          source_.name());
      }
    }
    return done;
  }

 private:
  /// False if no compressed bytes remain.
  bool refill() {
    if (state_.avail_in == 0) {
      state_.next_in = compressed_.data();
      state_.avail_in = static_cast<u32>(source_.read(writable_bytes_of(compressed_)));
    }
    return state_.avail_in > 0;
  }

  bool start_member() {
    // Tapes and some archivers pad with zeros.
    for (; refill() && *state_.next_in == 0; --state_.avail_in) ++state_.next_in;
    if (state_.avail_in == 0) return false;
    isal_inflate_reset(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    // isal_inflate would parse the header too, but forgets its flags between two buffers.
    isal_gzip_header header{};
    isal_gzip_header_init(&header);
    int status = ISAL_END_INPUT;
    while (status == ISAL_END_INPUT && refill()) status = isal_read_gzip_header(&state_, &header);
    if (status != ISAL_DECOMP_OK) {
      throw input_error("{}: a gzip header is damaged or cut short", source_.name());
    }
    in_member_ = true;
    return true;
  }

  Input source_;
  std::vector<u8> compressed_ = std::vector<u8>(256 * kKiB);
  inflate_state state_{};
  bool in_member_ = false;
};

}  // namespace

std::unique_ptr<Decoder> decode_gzip(Input source) {
  return std::make_unique<GzipDecoder>(std::move(source));
}

}  // namespace surewarp::io
