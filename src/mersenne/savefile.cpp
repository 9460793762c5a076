#include "mersenne/savefile.hpp"

#include <array>
#include <charconv>
#include <cstring>
#include <map>

#include "core/errors.hpp"
#include "core/file.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"

namespace surewarp::mersenne {
namespace {

std::string header_start(Method method, u64 exponent) {
  return fmt::format("OWL {} 13 N=1*2^{}-1 ", method == Method::prp ? "PRP" : "LL", exponent);
}

u64 body_bytes(u64 exponent) { return 4 * divide_up(exponent, 32); }

/// The header's KEY=VALUE words.
class Fields {
 public:
  explicit Fields(std::string_view header) {
    for (const std::string_view word : split(header)) {
      const auto parts = split(word, "=");
      if (parts.size() == 2) values_[parts[0]] = parts[1];
    }
  }

  template <class Number, class... Base>
  Number get(std::string_view key, Base... base) {
    const std::string_view text = values_[key];
    Number value{};
    const auto [end, fault] = std::from_chars(text.begin(), text.end(), value, base...);
    if (fault != std::errc{} || end != text.end()) throw input_error("it has no valid {}=", key);
    return value;
  }

 private:
  std::map<std::string_view, std::string_view> values_;
};

}  // namespace

std::string encode(Method method, u64 exponent, const Savefile& savefile) {
  std::string header = fmt::format("{}k={} ", header_start(method, exponent), savefile.iteration);
  if (method == Method::prp) {
    header += fmt::format("block={} res64={:016x} err={} ", savefile.block, savefile.res64,
                          savefile.errors);
  }
  header += fmt::format("time={:f}\n", savefile.seconds);
  std::string body(body_bytes(exponent), '\0');
  mpz_export(body.data(), nullptr, -1, 4, -1, 0, savefile.body.get_mpz_t());
  return header.append(bytes_of(std::array{crc32(body)})) + body;
}

Savefile decode(Method method, u64 exponent, std::string_view bytes) {
  const auto header_end = bytes.find('\n');
  if (!bytes.starts_with(header_start(method, exponent))) {
    throw input_error("it is not a version 13 savefile of this test");
  }
  u32 crc = 0;
  if (header_end == std::string_view::npos ||
      bytes.size() != header_end + 1 + sizeof crc + body_bytes(exponent)) {
    throw input_error("it has the wrong length");
  }
  std::memcpy(&crc, bytes.data() + header_end + 1, sizeof crc);
  const std::string_view body = bytes.substr(header_end + 1 + sizeof crc);
  if (crc32(body) != crc) throw input_error("its CRC does not match");

  Fields fields(bytes.substr(0, header_end));
  Savefile savefile{.iteration = fields.get<u64>("k"), .seconds = fields.get<double>("time")};
  // An LL state at the very end would be believed with no check at all.
  if (savefile.iteration + (method == Method::prp ? 0 : 1) > last_iteration(method, exponent)) {
    throw input_error("it lies beyond the end of the test");
  }
  if (method == Method::prp) {
    savefile.block = fields.get<u64>("block");
    savefile.res64 = fields.get<u64>("res64", 16);
    savefile.errors = fields.get<u64>("err");
    if (savefile.block == 0 || savefile.block > kMaxBlock ||
        savefile.iteration % savefile.block != 0) {
      throw input_error("its block does not divide its iteration");
    }
  }
  mpz_import(savefile.body.get_mpz_t(), body.size() / 4, -1, 4, -1, 0, body.data());
  savefile.body = reduce(savefile.body, exponent);
  return savefile;
}

}  // namespace surewarp::mersenne
