const DISTORTIONS = ["rotation", "scale", "shear", "shift", "elastic"];

/** A whole recipe's regularisers, in the form of a job's `settings`. */
export function settingsOf({ regularization, optimizer }) {
  const distortions = DISTORTIONS.filter((kind) => regularization.distortions?.[kind]);
  return { ...regularization, weight_decay: optimizer?.weight_decay, distortions };
}

export function distortionsInWords(kinds) {
  if (!kinds.length) return "none";
  return kinds.includes("elastic") ? "elastic" : "affine";
}

/** Every one that is in force, in words. */
export function regularisers(settings) {
  const inForce = [
    settings.l2 && `L2 ${settings.l2}`,
    settings.l1 && `L1 ${settings.l1}`,
    settings.dropout && `dropout ${settings.dropout}`,
    settings.weight_decay && `weight decay ${settings.weight_decay}`,
    settings.label_smoothing && `label smoothing ${settings.label_smoothing}`,
    settings.distillation && `distillation ${settings.distillation}`,
    settings.patience && `early stopping after ${settings.patience}`,
    settings.distortions.length && `${distortionsInWords(settings.distortions)} distortions`,
  ].filter(Boolean);
  return inForce.length ? inForce : ["no regulariser"];
}
