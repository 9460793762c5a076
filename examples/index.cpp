// Indexes a small genome for bwa, and checks the files; then takes the BWT of a text in memory.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <string>
#include <surewarp/index.hpp>

int main() {
  namespace fs = std::filesystem;
  const fs::path folder =
      fs::temp_directory_path() / ("genome-" + std::to_string(std::random_device()()));
  fs::create_directory(folder);
  std::ofstream(folder / "ref.fa") << ">s1 demo\nGATNNAC\n>s2\naR\n";

  bool right = false;
  try {
    const auto result = surewarp::index::build(folder / "ref.fa", {.prefix = folder / "ref"});
    surewarp::index::verify(folder / "ref");  // throws if the files are wrong
    std::cout << result.bases << " bases in " << result.records << " records, indexed on "
              << result.device << '\n';

    std::string bwt(7, ' ');
    const auto transform = surewarp::index::burrows_wheeler("GATTACA", bwt);
    std::cout << "the BWT of GATTACA is " << bwt << ", without row " << transform.primary << '\n';
    right = result.bases == 9 && result.records == 2 && bwt == "ACTGATA" && transform.primary == 5;
  } catch (const surewarp::Error& error) {
    std::cerr << error.what() << '\n';
  }
  fs::remove_all(folder);
  return right ? 0 : 1;
}
