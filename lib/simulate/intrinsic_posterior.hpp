#pragma once

#include "observatory.hpp"

namespace ligeia {

/// Isotropic, with magnitudes uniform up to the usual spin_max.
void draw_spins(Binary& binary, Random& random);

/// What a network learns of a merger's masses and spins, as docs/simulate.md describes it.
class IntrinsicPosterior {
 public:
  /// Adds noise to `truth`.
  IntrinsicPosterior(const Source& truth, Random& random);

  /// It has no distance, and its draw_density is in (m1, m2).
  Binary draw(Random& random) const;

 private:
  Distribution mass_;  ///< In the coordinate whose error is the same at every mass.
  Distribution eta_;
  Distribution chi_eff_;
};

}  // namespace ligeia
