#include "bootstrap.hpp"

namespace ligeia {
namespace {

std::vector<std::size_t> draw_rows(std::size_t count, Random& random) {
  std::vector<std::size_t> rows(count);
  for (std::size_t& row : rows)
    row = static_cast<std::size_t>(random.uniform() * static_cast<double>(count));
  return rows;
}

void redraw(MergerSamples& samples, Random& random) {
  const std::vector<std::size_t> rows = draw_rows(samples.size(), random);
  MergerSamples drawn = samples.subset(rows);
  drawn.hosts = samples.hosts;
  if (!samples.host_rows.empty()) {
    for (const std::size_t row : rows) drawn.host_rows.push_back(samples.host_rows[row]);
  }
  samples = std::move(drawn);
}

/// Patches share samples, so a sample that is drawn twice counts twice in each of them.
void redraw_patches(Event& event, Random& random) {
  std::vector<std::size_t> copies(event.samples.size());
  for (const std::size_t row : draw_rows(copies.size(), random)) ++copies[row];
  for (SkyPatch& patch : event.patches) {
    std::vector<std::size_t> drawn;
    for (const std::size_t row : patch.samples) drawn.insert(drawn.end(), copies[row], row);
    if (!drawn.empty()) patch.samples = std::move(drawn);
  }
}

}  // namespace

Catalog with_events_redrawn(Catalog catalog, Random& random) {
  for (auto* list : {&catalog.events, &catalog.nearby}) {
    for (Event& event : *list) {
      if (event.patches.empty()) {
        redraw(event.samples, random);
      } else {
        redraw_patches(event, random);
      }
    }
  }
  return catalog;
}

Catalog with_injections_redrawn(Catalog catalog, Random& random) {
  Injections& injections = catalog.injections;
  if (injections.stored) {
    injections.found = injections.selection(injections.size());
    injections.stored = nullptr;
  }
  redraw(injections.found, random);
  return catalog;
}

}  // namespace ligeia
