//! Softmax regression, fitted by stochastic gradient descent with a fixed seed.

use super::features::Features;
use serde::{Deserialize, Serialize};

const EPOCHS: usize = 30;
const FIRST_STEP: f32 = 1.5;
/// The inverse strength of the L2 penalty.
const FREEDOM: f32 = 20.0;

#[derive(Serialize, Deserialize)]
pub struct Head {
    classes: usize,
    /// A row of `classes` for each feature.
    weights: Vec<f32>,
}

impl Head {
    pub fn fit(samples: &[(usize, Features)], classes: usize) -> Self {
        let features =
            samples.iter().flat_map(|sample| &sample.1).map(|feature| feature.0 as usize + 1).max().unwrap_or(0);
        let mut head = Self { classes, weights: vec![0.0; features * classes] };
        let (mut order, mut random) = (samples.iter().collect::<Vec<_>>(), fastrand::Rng::with_seed(1));
        for epoch in 0..EPOCHS {
            let step = FIRST_STEP * (1.0 - epoch as f32 / EPOCHS as f32);
            // A whole epoch's penalty at once, which keeps each step sparse.
            let decay = (-step / FREEDOM).exp();
            head.weights.iter_mut().for_each(|weight| *weight *= decay);
            random.shuffle(&mut order);
            for (class, features) in &order {
                let mut error = head.probabilities(features);
                error[*class] -= 1.0;
                for &(feature, value) in features {
                    let row = &mut head.weights[feature as usize * classes..][..classes];
                    row.iter_mut().zip(&error).for_each(|(weight, error)| *weight -= step * value * error);
                }
            }
        }
        head
    }

    pub fn probabilities(&self, features: &Features) -> Vec<f32> {
        let mut scores = vec![0.0; self.classes];
        for &(feature, value) in features {
            let row = self.weights.get(feature as usize * self.classes..).unwrap_or_default();
            scores.iter_mut().zip(row).for_each(|(score, weight)| *score += value * weight);
        }
        let top = scores.iter().copied().fold(f32::MIN, f32::max);
        scores.iter_mut().for_each(|score| *score = (*score - top).exp());
        let total: f32 = scores.iter().sum();
        scores.into_iter().map(|score| score / total).collect()
    }
}
