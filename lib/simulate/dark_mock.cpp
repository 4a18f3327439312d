#include "dark_mock.hpp"

#include "data/files.hpp"
#include "directions.hpp"
#include "galaxies/fits.hpp"
#include "galaxies/sky_map.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kSkyStream = 32;
constexpr std::size_t kBlockRows = 1 << 16;
/// Hosts are chosen among this many mergers for each that is wanted.
constexpr std::size_t kCandidatesEach = 25;

SkyMap map_of(const Blur& blur) {
  const auto& [centre, sigma] = blur;
  std::vector<SkyMap::Cell> open(sky::pixel_count(0));
  std::vector<SkyMap::Cell> cells;
  for (sky::Pixel pixel = 0; pixel < sky::pixel_count(0); ++pixel) open[pixel].pixel = pixel;
  while (!open.empty()) {
    SkyMap::Cell cell = open.back();
    open.pop_back();
    const sky::Direction middle = sky::centre(cell.order, cell.pixel);
    const double radius = sky::pixel_radius(cell.order);
    const bool near = sky::angle_between(middle, centre) - radius < 5 * sigma;
    if (near && radius > sigma / 4) {
      for (sky::Pixel child = 0; child < 4; ++child)
        open.push_back({4 * cell.pixel + child, cell.order + 1});
      continue;
    }
    cell.probability =
        near ? std::exp((middle.dot(centre) - 1) / (sigma * sigma)) * sky::pixel_area(cell.order)
             : 0;
    cells.push_back(cell);
  }
  return SkyMap(cells);
}

std::vector<MockSurvey::Host> write_survey(const MockSurvey& survey,
                                           const std::vector<double>& redshifts, std::size_t count,
                                           const fs::path& file) {
  FitsTable table(file,
                  {{"ra", "E"}, {"dec", "E"}, {"z", "E"}, {"sigmaz", "E"}, {"magnitude", "E"}});
  std::array<std::vector<double>, 5> columns;
  const auto flush = [&] {
    table.append(columns);
    for (auto& column : columns) column.clear();
  };
  auto hosts = survey.choose_hosts(redshifts, count, [&](const MockSurvey::Member& member) {
    const std::array row{sky::right_ascension(member.direction) / sky::kDegree,
                         sky::declination(member.direction) / sky::kDegree,
                         member.observed_redshift,
                         survey.redshift_error * (1 + member.observed_redshift), member.magnitude};
    for (std::size_t c = 0; c < row.size(); ++c) columns[c].push_back(row[c]);
    if (columns[0].size() == kBlockRows) flush();
  });
  flush();
  table.flush();
  return hosts;
}

}  // namespace

Mock simulate_dark(const Simulation& simulation, const MockSurvey& survey, double sky_error,
                   const fs::path& folder) {
  std::vector<MockSurvey::Host> hosts;
  const auto choose = [&](const std::vector<double>& redshifts) {
    replace_file(folder / "survey.fits", [&](const fs::path& partial) {
      hosts = write_survey(survey, redshifts, simulation.events, partial);
    });
    std::vector<Placing::Choice> choices;
    choices.reserve(hosts.size());
    for (const MockSurvey::Host& host : hosts) choices.push_back({host.candidate, host.redshift});
    return choices;
  };
  const auto locate = [&](std::size_t number, double looseness, Event& event) {
    Random random{simulation.seed, kSkyStream, number};
    Blur blur{hosts[number].direction, sky_error * looseness};
    blur.centre = blur.draw(random);
    for (std::size_t i = 0; i < event.samples.size(); ++i) {
      const sky::Direction direction = blur.draw(random);
      event.samples.ra.push_back(sky::right_ascension(direction));
      event.samples.dec.push_back(sky::declination(direction));
    }
    fs::create_directories(folder / "sky_maps");
    replace_file(folder / "sky_maps" / (event.name + ".fits"),
                 [&](const fs::path& partial) { map_of(blur).write(partial); });
  };
  return simulate(simulation, {kCandidatesEach * simulation.events, choose, locate});
}

}  // namespace ligeia
