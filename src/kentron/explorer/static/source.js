// Where scenes and runs come from: the local server, or the recordings inside an exported page.

export async function readLesson(element) {
  const bytes = Uint8Array.from(atob(element.textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

export const sourceFor = (lesson) => (lesson.recordings ? recorded(lesson) : served());

function recorded({ recordings, recordedStarts }) {
  const find = ({ dataset, columns, scale }) => recordings[`${dataset} ${columns} ${scale}`];
  return {
    isLive: false,
    starts: recordedStarts,
    scene: async (choice) => find(choice).scene,
    best: async (choice) => find(choice).best,
    run: async (choice, { k, start, number }) => find(choice).runs[`${k} ${start} ${number ?? ""}`.trim()],
  };
}

function served() {
  return {
    isLive: true,
    starts: Infinity,
    scene: (choice) => ask("scene", choice),
    best: (choice) => ask("best", choice),
    run: (choice, start) => ask("run", { ...choice, ...start }),
  };
}

async function ask(path, fields) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("Kentron no longer answers. Run “kentron explore” again, and open the address that it prints.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
