#pragma once

#include <dlfcn.h>

#include <stdexcept>

namespace ligeia {

/// A function of a module that lies beside the library, and that stays loaded.
template <class Function>
Function* from_module(const char* file, const char* name) {
  void* module = dlopen(file, RTLD_NOW);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread.
  if (module == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<Function*>(dlsym(module, name));
}

}  // namespace ligeia
