#include "bilby_prior.hpp"

#include <boost/algorithm/string.hpp>
#include <charconv>
#include <cmath>
#include <fstream>
#include <numbers>
#include <vector>

#include "files.hpp"
#include "ligeia/core/error.hpp"

namespace ligeia {
namespace {

constexpr std::size_t kMaxArithmetic = 200;
constexpr std::size_t kMaxPriors = 10'000;

/// Splits at each `separator` outside quotes and brackets. Returns nothing if one is left open.
std::vector<std::string> split_outside(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  int depth = 0;
  char quote = 0;
  for (const char c : text) {
    if (quote == 0 && c == '#') break;
    if (quote == 0 && depth == 0 && c == separator) {
      parts.emplace_back();
      continue;
    }
    parts.back() += c;
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '\'' || c == '"') {
      quote = c;
    } else if (std::string_view("([{").contains(c)) {
      ++depth;
    } else if (std::string_view(")]}").contains(c)) {
      --depth;
    }
  }
  if (depth != 0 || quote != 0) return {};
  for (std::string& part : parts) boost::trim(part);
  return parts;
}

// NOLINTBEGIN(misc-no-recursion)
class Arithmetic {
 public:
  explicit Arithmetic(std::string_view text) : rest_(text) {}

  /// NaN unless all of the text is arithmetic.
  double whole() {
    const double value = sum();
    return take("") && rest_.empty() ? value : NAN;
  }

 private:
  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    if (!boost::istarts_with(rest_, token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  double sum() {
    for (double value = product();;) {
      if (take("+")) {
        value += product();
      } else if (take("-")) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  double product() {
    for (double value = power();;) {
      if (take("*")) {
        value *= power();
      } else if (take("/")) {
        value /= power();
      } else {
        return value;
      }
    }
  }

  double power() {
    if (take("-")) return -power();
    if (take("+")) return power();
    const double base = atom();
    return take("**") && !std::isnan(base) ? std::pow(base, power()) : base;
  }

  double atom() {
    if (take("np.float64(") || take("(")) {
      const double value = sum();
      return take(")") ? value : NAN;
    }
    if (take("np.pi") || take("numpy.pi") || take("math.pi") || take("pi")) return std::numbers::pi;
    if (take("np.inf") || take("numpy.inf")) return HUGE_VAL;
    double value = NAN;
    rest_.remove_prefix(std::from_chars(rest_.data(), rest_.data() + rest_.size(), value).ptr -
                        rest_.data());
    return value;
  }

  std::string_view rest_;
};
// NOLINTEND(misc-no-recursion)

double arithmetic_or_nan(const std::string& text) {
  return text.size() > kMaxArithmetic ? NAN : Arithmetic(text).whole();
}

}  // namespace

double evaluate_arithmetic(const std::string& text) {
  const double value = arithmetic_or_nan(text);
  if (std::isnan(value)) throw InputError("cannot read {:?}; write a number", text.substr(0, 60));
  return value;
}

BilbyPrior BilbyPrior::parse(const std::string& text) {
  const std::string call = boost::trim_copy(text);
  if (!std::isnan(arithmetic_or_nan(call))) return {"DeltaFunction", {{"peak", call}}};
  const std::size_t open = call.find('(');
  std::vector<std::string> arguments;
  if (open != std::string::npos && call.ends_with(')')) {
    arguments = split_outside(std::string_view(call).substr(open + 1, call.size() - open - 2), ',');
  }
  if (arguments.empty()) {
    throw InputError(
        "cannot read {:?}; write a number or a prior such as Uniform(minimum=0, maximum=1)",
        call.substr(0, 60));
  }
  const std::string path = boost::trim_copy(call.substr(0, open));
  BilbyPrior prior{.kind = path.substr(path.rfind('.') + 1)};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::vector<std::string> sides = split_outside(arguments[i], '=');
    if (sides.empty()) continue;
    prior.arguments[sides.size() == 2 ? boost::to_lower_copy(sides[0]) : std::to_string(i)] =
        boost::trim_copy_if(sides.back(), boost::is_any_of("'\""));
  }
  return prior;
}

double BilbyPrior::number(const std::string& name, int position) const {
  for (const std::string& key : {name, std::to_string(position)}) {
    if (!text(key).empty()) return in_context(name, [&] { return evaluate_arithmetic(text(key)); });
  }
  throw InputError("{} has no {}; add it", kind.substr(0, 60), name);
}

std::string BilbyPrior::text(const std::string& name) const {
  const auto found = arguments.find(name);
  return found == arguments.end() || same_name(found->second, "None") ? "" : found->second;
}

BilbyPriors read_prior_file(const std::filesystem::path& file) {
  require_file(file);
  BilbyPriors priors;
  std::ifstream stream(file);
  std::size_t number = 0;
  for (std::string line; read_line(stream, line);) {
    in_context(fmt::format("line {}", ++number), [&] {
      const std::vector<std::string> sides = split_outside(line, '=');
      // A title is passed over: were it a mistyped prior, its parameter would be missed.
      if (sides.size() == 1) return;
      if (sides.size() != 2) throw InputError("write one name = prior, on one line");
      if (!priors.emplace(sides[0], BilbyPrior::parse(sides[1])).second) {
        throw InputError("{:?} is given twice; keep one", sides[0].substr(0, 60));
      }
      if (priors.size() > kMaxPriors) throw InputError("there are over {} priors", kMaxPriors);
    });
  }
  return priors;
}

}  // namespace ligeia
