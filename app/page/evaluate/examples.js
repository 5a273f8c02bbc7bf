// A small simulated file for each task. The generator is seeded, so each is always the same.

const ROWS = 1200;
const REGIONS = ["north", "east", "south", "west"];

export const EXAMPLES = {
  classification({ uniform, normal }, region) {
    const risk = 2.2 * normal() - 1;
    const logit = region === "west" ? 0.2 * risk + 1.8 * normal() - 0.5 : risk + 0.4 * normal();
    const p = sigmoid(logit);
    const label = (churns) => (churns ? "churn" : "stay");
    return {
      actual: label(uniform() < sigmoid(risk)),
      predicted: label(p >= 0.5),
      prob_churn: p.toFixed(4),
      old_prob_churn: sigmoid(0.8 * risk + 1.8 * normal()).toFixed(4),
      age: Math.floor(18 + 60 * uniform()),
    };
  },
  regression({ uniform, normal }, region) {
    const worth = 300 * Math.exp(0.3 * normal());
    const estimate = worth * (region === "west" ? 0.87 : 1);
    const built = Math.floor(1920 + 100 * uniform());
    return {
      actual: (worth * (1 + (built < 1940 ? 0.2 : 0.07) * normal())).toFixed(1),
      predicted: estimate.toFixed(1),
      old_prediction: (worth * (1 + 0.11 * normal())).toFixed(1),
      built,
    };
  },
  clustering({ uniform, normal }, region) {
    const centers = [
      [0, 0],
      [5, 1],
      [2, 6],
      [7, 4],
    ];
    const spread = region === "west" ? 1.7 : 0.9;
    const kind = Math.floor(uniform() * centers.length);
    const [x, y] = centers[kind].map((middle) => middle + spread * normal());
    const distances = centers.map(([a, b]) => Math.hypot(x - a, y - b));
    const cluster = distances.indexOf(Math.min(...distances));
    return { actual: "ABCD"[kind], cluster, x: x.toFixed(3), y: y.toFixed(3) };
  },
};

export function exampleFile(task) {
  const random = generator();
  const rows = Array.from({ length: ROWS }, (_, place) => {
    const region = REGIONS[place % REGIONS.length];
    return { ...EXAMPLES[task](random, region), region };
  });
  const lines = [Object.keys(rows[0]), ...rows.map(Object.values)].map(
    (cells) => `${cells.join(",")}\n`,
  );
  return new File(lines, `simulated-${task}.csv`);
}

const sigmoid = (x) => 1 / (1 + Math.exp(-x));

function generator() {
  let state = 20_240_229;
  // Park and Miller's generator.
  const uniform = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, normal };
}
