#pragma once

#include "files.hpp"
#include "ligeia/data/sources.hpp"
#include "table.hpp"

namespace ligeia {

/// checksums(), for a catalogue whose events pass by one at a time.
class CatalogChecksums {
 public:
  void add(const Event& event, bool nearby);
  /// Nothing may be added afterwards.
  nlohmann::ordered_json finish(const Injections& injections);

 private:
  Names events_;
  Checksum spins_;
  Checksum extras_;
};

std::string host_checksum(const Catalog& catalog);

}  // namespace ligeia
