#include "shard.hpp"

#include "ligeia/core/error.hpp"
#include "likelihood/thinning.hpp"

namespace ligeia {

LoadedData load_shard(const DataSources& sources, int thinning, const Ranks::Place& place,
                      int threads) {
  if (!sources.hosts.prior.empty())
    throw InputError("--shard cannot divide galaxies; leave it out");
  if (thinning < 2) throw InputError("grids.thinning: --shard needs a stand-in; make it 2 or more");
  const auto rank = static_cast<std::size_t>(place.rank);
  const auto ranks = static_cast<std::size_t>(place.count);
  Catalog own;
  std::vector<double> counts;
  LoadedData data = load_data(sources, [&](Event& event) {
    const std::size_t number = counts.size();
    counts.push_back(static_cast<double>(event.samples.size()));
    if (number % ranks == rank) own.events.push_back(event);
    event = thinned_event(event, thinning, number);
  });
  const Injections& injections = data.catalog->injections;
  const std::size_t found = injections.size();
  if (std::min(counts.size(), found) < ranks)
    throw InputError("--shard needs an event and an injection for each of {} ranks; use fewer",
                     ranks);
  counts.push_back(injections.generated);
  own.injections = injections.slice(found * rank / ranks, found * (rank + 1) / ranks);
  Catalog stand_in{data.catalog->events, thinned_injections(injections, thinning, threads),
                   data.catalog->nearby};
  data.catalog = std::make_shared<const Catalog>(std::move(stand_in));
  data.shard = std::make_shared<const Shard>(std::make_shared<const Catalog>(std::move(own)),
                                             std::move(counts));
  return data;
}

}  // namespace ligeia
