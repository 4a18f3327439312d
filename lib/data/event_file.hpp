#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "bilby_prior.hpp"
#include "table.hpp"

namespace ligeia {

/// One set of posterior samples in a file.
struct Posterior {
  std::function<Table()> table;
  std::function<BilbyPriors()> priors = [] { return BilbyPriors(); };
  /// For a stored prior that names none.
  std::function<std::string()> cosmology = [] { return "Planck15_LAL"; };
  /// In the plain layout, a number that describes the event; kUnknown if it is absent.
  std::function<double(const std::string&)> attribute;
};

struct EventFile {
  enum class Layout : std::uint8_t { plain, gwtc1, pesummary, bilby, text };
  std::filesystem::path path;
  Layout layout = Layout::plain;
  /// By label, or in the plain layout by event. A file with no labels has one, which is empty.
  std::map<std::string, Posterior> posteriors;

  [[nodiscard]] std::string layout_name() const;
  [[nodiscard]] Names labels() const;
};

bool is_json(const std::filesystem::path& path);

/// Tells the layout by content, and calls `use` while the file is open. Throws InputError.
void with_event_file(const std::filesystem::path& path,
                     const std::function<void(const EventFile&)>& use);

}  // namespace ligeia
