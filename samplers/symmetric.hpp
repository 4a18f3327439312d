#pragma once

#include <Eigen/Eigenvalues>

namespace ligeia {

/// A function of a symmetric matrix, such as its square root.
template <class Function>
Eigen::MatrixXd of_eigenvalues(const Eigen::MatrixXd& symmetric, const Function& function) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
  return solver.eigenvectors() * solver.eigenvalues().unaryExpr(function).asDiagonal() *
         solver.eigenvectors().transpose();
}

}  // namespace ligeia
