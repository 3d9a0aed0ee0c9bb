// `Result.rename`, for the browser. `names` is a Map from every speaker in `result` to a name.

function renamedTurns(turns, names) {
  const joined = [];
  const latest = new Map();
  for (const { start, end, speaker } of turns) {
    const name = names.get(speaker);
    const last = latest.get(name);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else if (end > start) joined.push(latest.set(name, { start, end, speaker: name }).get(name));
  }
  return joined;
}

function talkTime(turns) {
  const seconds = new Map();
  for (const { start, end, speaker } of turns) seconds.set(speaker, (seconds.get(speaker) ?? 0) + end - start);
  return seconds;
}

function renamedEmbeddings(result, names) {
  const seconds = talkTime(result.turns);
  const voices = new Map();
  for (const [speaker, vector] of Object.entries(result.embeddings)) {
    const name = names.get(speaker) ?? speaker;
    voices.set(name, [...(voices.get(name) ?? []), { weight: seconds.get(speaker) ?? 0, vector }]);
  }
  const meanDirection = (parts) => {
    const total = parts[0].vector.map((_, i) => parts.reduce((sum, p) => sum + p.weight * p.vector[i], 0));
    const length = Math.hypot(...total);
    return length && parts.length > 1 ? total.map((value) => value / length) : parts[0].vector;
  };
  return Object.fromEntries([...voices].map(([name, parts]) => [name, meanDirection(parts)]));
}

function renamedResult(result, names) {
  const transcript = structuredClone(result.transcript);
  if (transcript) {
    const { segments, word_segments: words = [] } = transcript;
    for (const item of [...segments, ...segments.flatMap((segment) => segment.words), ...words]) {
      item.speaker = names.get(item.speaker) ?? item.speaker;
    }
  }
  const turns = renamedTurns(result.turns, names);
  return { ...result, turns, embeddings: renamedEmbeddings(result, names), transcript };
}
