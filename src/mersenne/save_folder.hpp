#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>

#include "core/file.hpp"
#include "core/job.hpp"
#include "mersenne/savefile.hpp"

namespace surewarp::mersenne {

/// One test's folder of savefiles, locked against other processes while this object lives.
class SaveFolder {
 public:
  SaveFolder(const std::filesystem::path& parent, Method method, u64 exponent);
  SaveFolder(const SaveFolder&) = delete;
  SaveFolder& operator=(const SaveFolder&) = delete;
  ~SaveFolder();

  /// The newest savefile that is whole and that `confirm` accepts. A damaged one is renamed and
  /// one that is not confirmed stays, since the device may be at fault; both get a notice.
  [[nodiscard]] std::optional<Savefile> load(
      const Job& job, const std::function<bool(const Savefile&)>& confirm) const;

  /// Writes one, then drops all but the latest few up to it.
  void save(const Savefile& savefile) const;

  /// A PRP savefile can stand only at a whole block, so a run that is told to stop between two
  /// notes where, for the next to count on from. 0 if none has.
  [[nodiscard]] u64 last_stop() const;
  void note_stop(u64 iteration) const;

  void clear() const;

 private:
  [[nodiscard]] std::filesystem::path path_of(u64 iteration) const;
  [[nodiscard]] std::filesystem::path stop_path() const;

  /// The savefiles by iteration, newest first.
  [[nodiscard]] std::map<u64, std::filesystem::path, std::greater<>> list() const;

  Method method_;
  u64 exponent_;
  std::filesystem::path folder_;
  Descriptor lock_;
};

}  // namespace surewarp::mersenne
