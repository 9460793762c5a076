// Keeps a file open as editors do, prints its process's id, and ends with its standard input.
// Given a NAME too, it shares the file's bytes under that name, as BOINC's client shares memory.
//
//   other_program FILE [NAME]

#include <windows.h>

#include <iostream>

int main(int argc, char** argv) {
  HANDLE file = CreateFileA(argv[1], GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ, nullptr,
                            OPEN_EXISTING, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE) return 1;
  if (argc > 2 && CreateFileMappingA(file, nullptr, PAGE_READWRITE, 0, 0, argv[2]) == nullptr) {
    return 1;
  }
  std::cout << GetCurrentProcessId() << '\n' << std::flush;
  std::cin.get();
}
