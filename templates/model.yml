# A model is fitted on most rows and scored on the rest. Its rows are its input's, each with a prediction.
# Savant cannot compute it: `savflow run` does, with scikit-learn, and writes its rows as a file to upload.
kind: model
name: $name
input: $input
task: $task  # regression predicts a number, classification a label
target: $target  # rows where it is blank are only predicted
features: $features
algorithm: linear  # or ridge, decision_tree, random_forest, gradient_boosting
# options: {max_depth: 4}  # arguments for scikit-learn's estimator
prediction: $prediction  # the new column
holdout: 0.2
seed: 0
# The run fails unless the holdout rows reach these scores: r2, mae, rmse; or accuracy, precision, recall, f1.
# thresholds: $thresholds
