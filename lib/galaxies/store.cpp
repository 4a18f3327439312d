#include "store.hpp"

#include <algorithm>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <numeric>

#include "data/files.hpp"
#include "ligeia/core/parallel.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;

constexpr int kStoreVersion = 1;
constexpr const char* kStoreContent = "ligeia galaxies";
constexpr std::size_t kRun = 1 << 22;
constexpr std::size_t kParts = sky::pixel_count(GalaxyStore::kPartOrder);

HighFive::CompoundType galaxy_type() {
  const HighFive::AtomicType<float> real;
  return HighFive::CompoundType({{"pixel", HighFive::AtomicType<std::uint32_t>()},
                                 {"redshift", real},
                                 {"error", real},
                                 {"magnitude", real},
                                 {"colour", real}});
}

void sort_by_pixel(std::vector<Galaxy>& galaxies) {
  boost::sort::spreadsort::integer_sort(
      galaxies.begin(), galaxies.end(),
      [](const Galaxy& one, unsigned bits) { return one.pixel >> bits; },
      [](const Galaxy& a, const Galaxy& b) { return a.pixel < b.pixel; });
}

}  // namespace

void GalaxyStore::write(const fs::path& file, Band band,
                        const std::function<nlohmann::ordered_json(const Add&)>& fill) {
  replace_file(file, [&](const fs::path& partial) {
    HighFive::File output(partial.string(), HighFive::File::Truncate);
    hdf5::mark(output, kStoreContent, kStoreVersion);
    output.createAttribute("band", band_names()[static_cast<std::size_t>(band)]);
    HighFive::DataSetCreateProps chunked;
    chunked.add(HighFive::Chunking({1 << 12}));
    HighFive::DataSet all =
        output.createDataSet("galaxies", HighFive::DataSpace({0}, {HighFive::DataSpace::UNLIMITED}),
                             galaxy_type(), chunked);

    std::vector<std::vector<std::uint64_t>> starts;
    std::vector<Galaxy> run;
    const auto end_run = [&] {
      sort_by_pixel(run);
      const std::size_t first = all.getElementCount();
      std::vector<std::uint64_t>& own = starts.emplace_back(kParts + 1);
      own[0] = first;
      for (const Galaxy& galaxy : run) ++own[galaxy.pixel_at(kPartOrder) + 1];
      std::partial_sum(own.begin(), own.end(), own.begin());
      all.resize({first + run.size()});
      all.select(std::vector{first}, std::vector{run.size()}).write_raw(run.data(), galaxy_type());
      run.clear();
    };
    const nlohmann::ordered_json origin = fill([&](const Galaxy& galaxy) {
      if (run.size() == kRun) end_run();
      run.push_back(galaxy);
    });
    end_run();
    output.createDataSet("starts", starts);
    output.createDataSet("origin",
                         origin.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
    output.flush();
  });
}

bool GalaxyStore::is_one(const fs::path& file) {
  return fs::is_regular_file(file) && hdf5::has_signature(file) &&
         hdf5::read_file(file, [](const hdf5::Group& root) {
           return hdf5::is_marked(root, kStoreContent, kStoreVersion);
         });
}

GalaxyStore::GalaxyStore(const fs::path& file) : file_(file) {
  hdf5::read_file(file, [&](const hdf5::Group& root) {
    const auto name =
        std::ranges::find(band_names(), root.getAttribute("band").read<std::string>());
    origin_ = nlohmann::ordered_json::parse(root.getDataSet("origin").read<std::string>(), nullptr,
                                            false);
    root.getDataSet("starts").read(starts_);
    const std::size_t count = root.getDataSet("galaxies").getElementCount();
    const auto sound = [&](const auto& run) {
      return run.size() == kParts + 1 && std::ranges::is_sorted(run) && run.back() <= count;
    };
    if (name == band_names().end() || !origin_.is_object() || !std::ranges::all_of(starts_, sound))
      throw InputError("it is damaged; make it again from the survey");
    band_ = static_cast<Band>(name - band_names().begin());
  });
}

void GalaxyStore::for_each_part(int order, int threads, const Work& work) const {
  const int part_order = std::min(order, kPartOrder);
  hdf5::read_file(file_, [&](const hdf5::Group& root) {
    const HighFive::DataSet all = root.getDataSet("galaxies");
    const HighFive::CompoundType type = galaxy_type();
    std::vector<std::vector<Galaxy>> batch;
    const auto finish_batch = [&] {
      std::vector<std::function<void()>> sequels(batch.size());
      parallel_for(batch.size(), threads, [&](std::size_t i) {
        if (starts_.size() > 1) sort_by_pixel(batch[i]);
        sequels[i] = work(batch[i]);
      });
      for (const auto& sequel : sequels) sequel();
      batch.clear();
    };
    for (sky::Pixel part = 0; part < sky::pixel_count(part_order); ++part) {
      std::vector<Galaxy> galaxies;
      for (const std::vector<std::uint64_t>& run : starts_) {
        const std::size_t first = run[sky::at_order(part, part_order, kPartOrder)];
        const std::size_t count = run[sky::at_order(part + 1, part_order, kPartOrder)] - first;
        if (count == 0) continue;
        galaxies.resize(galaxies.size() + count);
        all.select(std::vector{first}, std::vector{count})
            .read_raw(&galaxies[galaxies.size() - count], type);
      }
      const auto elsewhere = [&](const Galaxy& one) { return one.pixel_at(part_order) != part; };
      if (std::ranges::any_of(galaxies, elsewhere))
        throw InputError("{}: it is damaged; make it again from the survey", file_.string());
      if (!galaxies.empty()) batch.push_back(std::move(galaxies));
      if (std::ssize(batch) == 2L * threads) finish_batch();
    }
    finish_batch();
  });
}

}  // namespace ligeia
