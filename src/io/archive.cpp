#include <archive.h>
#include <archive_entry.h>

#include <exception>
#include <new>
#include <utility>
#include <vector>

#include "core/errors.hpp"
#include "io/decoders.hpp"

namespace surewarp::io {
namespace {

class ArchiveDecoder final : public Decoder {
 public:
  /// With no rule, `source` is one compressed stream.
  ArchiveDecoder(Input source, const MemberRule* rule) : source_(std::move(source)) {
    if (!archive_) throw std::bad_alloc();
    if (rule != nullptr) {
      archive_read_support_format_tar(archive_.get());
      archive_read_support_format_zip_streamable(archive_.get());
    } else {
      archive_read_support_filter_bzip2(archive_.get());
      archive_read_support_filter_xz(archive_.get());
      archive_read_support_filter_zstd(archive_.get());
      archive_read_support_format_raw(archive_.get());
    }
    if (archive_read_open(archive_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) fail();
    find_member(rule);
  }

  u64 read(std::span<char> buffer) override {
    u64 done = 0;
    while (done < buffer.size() && !ended_) {
      const auto size =
          archive_read_data(archive_.get(), buffer.data() + done, buffer.size() - done);
      if (size < 0) fail();
      done += size;
      ended_ = size == 0;
    }
    // The checksum of a compressed archive comes after its last member.
    while (ended_ && source_.read(buffer_) > 0) {
    }
    return done;
  }

 private:
  void find_member(const MemberRule* rule) {
    for (;;) {
      archive_entry* entry = nullptr;
      const int status = archive_read_next_header(archive_.get(), &entry);
      if (status == ARCHIVE_EOF && rule != nullptr) {
        throw input_error("{}: the archive does not hold {}", source_.name(), rule->description);
      }
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
      const char* path = archive_entry_pathname(entry);
      if (rule == nullptr || (path != nullptr && rule->accepts(path))) return;
    }
  }

  /// Exceptions must not cross libarchive's frames, so `fail` rethrows them.
  static la_ssize_t supply(archive* /*unused*/, void* client, const void** bytes) {
    auto& self = *static_cast<ArchiveDecoder*>(client);
    *bytes = self.buffer_.data();
    try {
      return static_cast<la_ssize_t>(self.source_.read(self.buffer_));
    } catch (...) {
      self.source_failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  [[noreturn]] void fail() const {
    if (source_failure_) std::rethrow_exception(source_failure_);
    const char* cause = archive_error_string(archive_.get());
    throw input_error("{}: the packed data is damaged or cut short ({})", source_.name(),
                      cause != nullptr ? cause : "no cause given");
  }

  Input source_;
  std::vector<char> buffer_ = std::vector<char>(256 * kKiB);
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  std::exception_ptr source_failure_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Decoder> decode_compressed(Input source) {
  return std::make_unique<ArchiveDecoder>(std::move(source), nullptr);
}

std::unique_ptr<Decoder> decode_member(Input source, const MemberRule& rule) {
  return std::make_unique<ArchiveDecoder>(std::move(source), &rule);
}

}  // namespace surewarp::io
