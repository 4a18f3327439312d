#pragma once

#include "ligeia/data/catalog.hpp"

namespace ligeia {

/// About one sample in `factor`, each drawn from that many neighbours and weighing as they do
/// together. Every mean weight is unbiased, and the variance of ln L is about `factor` times the
/// catalogue's. Bright sirens and events with sky patches stay whole. Injections in many stored
/// parts are thinned further, by Injections::merged.
Catalog thinned_catalog(const Catalog& catalog, int factor, int threads);

/// Its parts. `number` is the event's place in the catalogue.
std::vector<Event> thinned_events(const std::vector<Event>& events, int factor, int threads);
Event thinned_event(const Event& event, int factor, std::size_t number);
Injections thinned_injections(const Injections& injections, int factor, int threads);

}  // namespace ligeia
