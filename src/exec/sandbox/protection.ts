const BY_SYSTEM: Partial<Record<NodeJS.Platform, string>> = {
  darwin:
    "On macOS, a sandbox keeps a draft's commands from changing your files, but not from reaching the services on this machine. In step review, a command that you approve runs with your own rights.",
  win32:
    'On Windows there is no sandbox, so only your review and your answers protect your files. A command that you approve can read or change any of them, even from a draft. WSL has a sandbox.',
};

/** Says what protects the user's files and what does not, on a system where that is less than on Linux. */
export function protectionOn(platform = process.platform): string | undefined {
  return BY_SYSTEM[platform];
}
