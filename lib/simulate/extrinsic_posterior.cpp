#include "extrinsic_posterior.hpp"

#include <Eigen/Eigenvalues>

namespace ligeia {
namespace {

/// Inclinations and polarisations are tried this many at a time, on a lattice with a random shift.
constexpr int kLattice = 32;
using Lattice = Eigen::Array<float, kLattice, 1>;
constexpr float kLatticeTurn = 2 * std::numbers::pi_v<float> * 13 / kLattice;

/// A signal's spread in frequency, in Hz, which sets the error of its arrival time.
constexpr double kBandwidth = 50;
/// A weaker output says nothing of the time, since noise alone makes such.
constexpr double kLeastTimedPower = 4;
/// With a prior of distance squared, and the phase integrated out, an SNR's posterior is a unit
/// Gaussian times this power of it.
constexpr double kSnrPower = -4.5;
/// That has a pole at zero, beyond a gap with no weight to speak of.
constexpr float kLeastFittedSnr = 2;
constexpr double kSnrProposalWidth = 1.1;

/// The sky error that triangulation gives along its worse direction. Two detectors give none.
double timing_error(const Source& truth, std::span<const Antenna> antennas) {
  Eigen::Vector3d first = Eigen::Vector3d::Zero();
  Eigen::Matrix3d second = Eigen::Matrix3d::Zero();
  double total = 0;
  for (std::size_t k = 0; k < antennas.size(); ++k) {
    const double information = std::pow(2 * std::numbers::pi * kBandwidth, 2) *
                               std::max(std::norm(truth.outputs[k]) - kLeastTimedPower, 0.0);
    total += information;
    first += information * antennas[k].position;
    second += information * antennas[k].position * antennas[k].position.transpose();
  }
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  solver.computeDirect(second - first * first.transpose() / total, Eigen::EigenvaluesOnly);
  return 1 / std::sqrt(std::max(solver.eigenvalues()[1], 1e-4));
}

/// The real part of `factor` times exp(-4 i psi), at each point of the lattice.
Lattice turned(std::complex<double> factor) {
  static const Lattice angles = kLatticeTurn * Lattice::LinSpaced(0, kLattice - 1);
  static const Lattice cosines = angles.cos();
  static const Lattice sines = angles.sin();
  return static_cast<float>(factor.real()) * cosines + static_cast<float>(factor.imag()) * sines;
}

}  // namespace

ExtrinsicPosterior::ExtrinsicPosterior(const Source& truth, std::span<const Antenna> antennas,
                                       Random& random)
    : truth_(truth), antennas_(antennas), sky_{truth.direction, timing_error(truth, antennas)} {
  sky_.centre = sky_.draw(random);
}

ExtrinsicPosterior::Proposal ExtrinsicPosterior::propose(const PerDetector& reaches,
                                                         Random& random) const {
  // A signal is (1 + c)^2 / 4 times the conjugate of its pattern, and (1 - c)^2 / 4 times the
  // pattern. These sums give its norm and its overlap with the data, for any c and psi.
  const Wavefront wave(sky_.draw(random));
  double squared_reach = 0;
  double norm = 0;
  std::complex<double> square;
  std::complex<double> face_on;
  std::complex<double> face_off;
  for (int k = 0; k < std::ssize(antennas_); ++k) {
    if (!truth_.observing[k]) continue;
    const double reach = reaches[k];
    const std::complex<double> pattern = reach * wave.pattern(antennas_[k]);
    squared_reach += reach * reach;
    norm += std::norm(pattern);
    square += pattern * pattern;
    face_on += pattern * truth_.outputs[k];
    face_off += std::conj(pattern) * truth_.outputs[k];
  }
  const auto scaled = [&](double sum) { return static_cast<float>(sum / squared_reach); };
  const std::complex<double> shift = draw_turn(random) / squared_reach;
  const Lattice cosines =
      (Lattice::LinSpaced(0, kLattice - 1) + static_cast<float>(random.uniform())) *
          (2.0F / kLattice) -
      1;
  const Lattice on = (1 + cosines).square() / 4;
  const Lattice off = (1 - cosines).square() / 4;
  const Lattice gains =
      (scaled(norm) * (on.square() + off.square()) + 2 * on * off * turned(square * shift))
          .max(1e-8F);
  const auto power = static_cast<float>(truth_.observed_snr * truth_.observed_snr);
  const Lattice fitted =
      ((scaled(std::norm(face_on)) * on.square() + scaled(std::norm(face_off)) * off.square() +
        2 * on * off * turned(face_on * std::conj(face_off) * shift)) /
       gains)
          .max(kLeastFittedSnr * kLeastFittedSnr)
          .min(power);
  // The prior's volume goes as the gain to the 3/2, and the integral over the SNR as its -5th
  // power.
  const Lattice weights = ((fitted - power) / 2).max(-50).exp() * gains * (gains / fitted).sqrt() *
                          (power / fitted).square();

  int chosen = 0;
  for (double rest = random.uniform() * weights.sum(); chosen < kLattice - 1; ++chosen) {
    rest -= weights[chosen];
    if (rest < 0) break;
  }
  const double best = std::sqrt(fitted[chosen]);
  const double step = random.normal();
  const double snr = best + kSnrPower / best + kSnrProposalWidth * step;
  if (snr < kLeastFittedSnr) return {};
  const double correction =
      std::exp(kSnrPower * std::log(snr / best) + (step * step - std::pow(snr - best, 2)) / 2) *
      (1 + 1 / (8 * snr * best));
  return {std::sqrt(gains[chosen]) / snr, std::sqrt(squared_reach), weights.sum() * correction};
}

}  // namespace ligeia
