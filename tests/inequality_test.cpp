#include "ligeia/core/inequality.hpp"

#include <catch2/catch_test_macros.hpp>

#include "ligeia/core/error.hpp"
#include "ligeia/core/random.hpp"

namespace ligeia {

TEST_CASE("An inequality is moved to one side") {
  const Inequality parsed = Inequality::parse(" 1.5 - a >= 2 * b_2+a -4e-1");
  CHECK(parsed.coefficients == std::map<std::string, double>{{"a", 2}, {"b_2", 2}});
  CHECK(parsed.constant == -1.9);
}

TEST_CASE("Text that is no linear inequality is refused") {
  for (const char* text : {"", "a", "a <", "a < b < c", "a * b < 1", "a b < 1", "1 < 2", "a = b",
                           "a / 2 < 1", "a < 1e999", "a < (b)"}) {
    INFO(text);
    CHECK_THROWS_AS(Inequality::parse(text), InputError);
  }
  CHECK_THROWS_AS(Inequality::parse("a < b" + std::string(1'000'000, ' ')), InputError);
}

TEST_CASE("Printed inequalities are read back, and mangled ones never crash the parser") {
  Random random{1};
  for (int trial = 0; trial < 300; ++trial) {
    const double a = random.normal();
    const double b = 1e-7 * random.normal();
    const double limit = 1e9 * random.normal();
    std::string text = fmt::format("{} * a {:+} * b < {}", a, b, limit);
    const Inequality parsed = Inequality::parse(text);
    CHECK(parsed.coefficients == std::map<std::string, double>{{"a", a}, {"b", b}});
    CHECK(parsed.constant == -limit);

    const auto place =
        static_cast<std::size_t>(random.uniform() * static_cast<double>(text.size()));
    text[place] = static_cast<char>(256 * random.uniform() - 128);
    try {
      const Inequality mangled = Inequality::parse(text);
      CHECK(!mangled.coefficients.empty());
    } catch (const InputError& error) {
      CHECK(std::string(error.what()).starts_with("cannot read"));
    }
  }
}

}  // namespace ligeia
