#include "checksums.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "plain_layout.hpp"

namespace ligeia {
namespace {

void add_samples(Checksum& checksum, const MergerSamples& samples, bool spins) {
  for (const PlainColumn& column : kPlainColumns) {
    if (column.need == (spins ? &Needs::spins : nullptr))
      checksum.add(std::as_bytes(std::span(samples.*column.values)));
  }
}

/// Column by column, so that it does not matter whether they come in parts.
void add_injections(Checksum& checksum, Checksum& spins, const Injections& injections) {
  std::array<Checksum, kPlainColumns.size()> sums;
  injections.for_each_part([&](const MergerSamples& part) {
    for (auto [sum, column] : std::views::zip(sums, kPlainColumns))
      sum.add(std::as_bytes(std::span(part.*column.values)));
  });
  for (auto [sum, column] : std::views::zip(sums, kPlainColumns)) {
    if (column.need == &Needs::sky) continue;
    const std::string text = sum.text();
    (column.need == nullptr ? checksum : spins).add(std::as_bytes(std::span(text)));
  }
}

void add_extras(Checksum& checksum, const MergerSamples& samples) {
  for (const ExtraColumn& extra : samples.extras) {
    checksum.add(std::as_bytes(std::span(extra.values)));
    checksum.add(std::as_bytes(std::span(extra.prior)));
  }
}

}  // namespace

void CatalogChecksums::add(const Event& event, bool nearby) {
  Checksum own;
  add_samples(own, event.samples, false);
  add_samples(spins_, event.samples, true);
  add_extras(extras_, event.samples);
  const Counterpart host = event.counterpart.value_or(Counterpart());
  events_.push_back(fmt::format("{} {} {} {}", own.text(), host.redshift, host.sigma, nearby));
}

nlohmann::ordered_json CatalogChecksums::finish(const Injections& injections) {
  std::ranges::sort(events_);
  Checksum events;
  for (const std::string& sum : events_) events.add(std::as_bytes(std::span(sum)));
  Checksum found;
  add_injections(found, spins_, injections);
  const std::array totals{injections.generated, injections.analysis_years};
  found.add(std::as_bytes(std::span(totals)));
  nlohmann::ordered_json all{
      {"events", events.text()}, {"injections", found.text()}, {"spins", spins_.text()}};
  add_extras(extras_, injections.found);
  if (!injections.found.extras.empty()) all["columns"] = extras_.text();
  return all;
}

nlohmann::ordered_json checksums(const Catalog& catalog) {
  CatalogChecksums sums;
  for (const Event& event : catalog.events) sums.add(event, false);
  for (const Event& event : catalog.nearby) sums.add(event, true);
  return sums.finish(catalog.injections);
}

std::string host_checksum(const Catalog& catalog) {
  Checksum checksum;
  for (const MergerSamples* group : catalog.groups()) {
    if (group->hosts) checksum.add(std::as_bytes(std::span(group->hosts->values)));
    checksum.add(std::as_bytes(std::span(group->host_rows)));
  }
  for (const Event& event : catalog.events) {
    for (const SkyPatch& patch : event.patches) {
      checksum.add(std::as_bytes(std::span(&patch.probability, 1)));
      checksum.add(std::as_bytes(std::span(patch.samples)));
    }
  }
  return checksum.text();
}

}  // namespace ligeia
