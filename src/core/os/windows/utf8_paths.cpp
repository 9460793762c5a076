// GCC 12's std::filesystem gives a path's name as UTF-8, but takes one byte by byte (its bug
// 95048). So the linker puts this function in place of std::codecvt<wchar_t, char>::do_in.

#include <locale>

#include "core/os/windows/win32.hpp"

extern "C" std::codecvt_base::result surewarp_widen_utf8(const void* /*facet*/,
                                                         std::mbstate_t& /*state*/,
                                                         const char* from, const char* from_end,
                                                         const char*& from_next, wchar_t* to,
                                                         wchar_t* to_end, wchar_t*& to_next) {
  const int letters = MultiByteToWideChar(CP_UTF8, 0, from, static_cast<int>(from_end - from), to,
                                          static_cast<int>(to_end - to));
  from_next = letters > 0 ? from_end : from;
  to_next = to + letters;
  return from_next == from_end ? std::codecvt_base::ok : std::codecvt_base::error;
}
