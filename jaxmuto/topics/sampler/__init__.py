"""The E-step: Gibbs sampling of the topics under a matching."""
