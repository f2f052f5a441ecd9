import type { CommandRule } from './rule';

const FORCE = ['-f', '--force'];

export const SYSTEM_PATH =
  /^(\/+(etc|boot|usr|bin|sbin|lib(64)?|sys|proc\/sys|System|Library)(\/|$)|\/dev\/(sd|nvme|vd|disk)|(~|"?\$\{?HOME\}?"?)\/\.(ssh|(bash|zsh)rc|(bash_|z)?profile|zshenv)|[a-z]:\\Windows)/i;
const SYSTEM_OPERAND = SYSTEM_PATH.source.slice(1).replace('(\\/|$)', '(\\/| |$)');

/**
 * These commands are denied even with `--yolo`. Only the user's own settings can lift a denial, by
 * its name.
 */
export const DENIALS: CommandRule[] = [
  {
    name: 'force-delete',
    level: 'deny',
    staysInCheckout: true,
    reason: 'Recursive forced deletion is denied. Delete the files by name.',
    patterns: [
      { line: /^rm\b(?!-)/, flags: [['-r', '-R', '--recursive'], FORCE] },
      {
        line: /^(remove-item|ri|del|erase|rd|rmdir)( |$)/,
        flags: [
          ['-recurse', '/s'],
          ['-force', '/q', '/f'],
        ],
      },
      { line: /^rimraf( |@|$)/ },
    ],
    matches: [
      'rm -rf x',
      'rm -f -R x',
      'rm x --recursive --force',
      'rm --rec --for x',
      'rd /s /q x',
      'Remove-Item x -Recurse -Force',
    ],
    spares: ['rm -f x', 'rm -r x', 'rm -- -rf', 'echo rm -rf x', 'rmdir x'],
  },
  {
    name: 'force-push',
    level: 'deny',
    reason: 'A forced push is denied: it can destroy work on the remote.',
    patterns: [
      {
        line: /^git push( |$)/,
        flags: [[...FORCE, '--force-with-lease', '--mirror', '--delete', '-d', '--prune']],
      },
      { line: /^git push .* [+:]\S/ },
    ],
    matches: [
      'git push -f',
      'git push origin main --force',
      'git -C x push --force-with-lease',
      'git push origin +main',
      'git push origin :main',
    ],
    spares: [
      'git push',
      'git push --follow-tags',
      'git push --dry-run',
      'git push origin a:b',
      'git fetch -f',
    ],
  },
  {
    name: 'discard-git-work',
    level: 'deny',
    staysInCheckout: true,
    reason:
      "Discarding git work is denied: it may be the user's. Undo your own edits by editing again.",
    patterns: [
      { line: /^git reset( |$)/, flags: [['--hard', '--merge']] },
      { line: /^git checkout-index( |$)/, flags: [FORCE] },
      { line: /^git read-tree( |$)/, flags: [['-u'], ['--reset']] },
      { line: /^git clean( |$)/, unless: ['-n', '--dry-run'] },
      { line: /^git (checkout|switch)( |$)/, flags: [[...FORCE, '--discard-changes', '-B', '-C']] },
      { line: /^git checkout (\S+ )?(-- |\.\/?( |$)|\S*\*)/ },
      { line: /^git checkout \S+ (?!--$)\S/, unless: ['-b', '-t', '--track', '--orphan'] },
      { line: /^git restore( |$)/, unless: ['--staged', '-S'] },
      { line: /^git restore( |$)/, flags: [['--worktree', '-W']] },
      { line: /^git branch( |$)/, flags: [['-D', ...FORCE]] },
      { line: /^git (rm|worktree remove)( |$)/, flags: [FORCE], unless: ['--cached'] },
      { line: /^git (stash (drop|clear)|reflog (expire|delete)|filter-branch|filter-repo)( |$)/ },
    ],
    matches: [
      'git reset --hard',
      'git clean -fdx',
      'git checkout .',
      'git checkout -- a',
      'git checkout HEAD src',
      'git restore a',
      'git restore -SW a',
      'git branch -D x',
      'git stash drop',
    ],
    spares: [
      'git reset HEAD a',
      'git clean -n',
      'git checkout main',
      'git checkout -b x main',
      'git restore --staged a',
      'git branch -d x',
      'git stash',
      'git stash -m drop',
      'git commit -m "reset --hard"',
    ],
  },
  {
    name: 'privilege',
    level: 'deny',
    reason: 'Gaining privileges is denied. Ask the user to run it.',
    patterns: [
      { line: /^(sudo|sudoedit|su|doas|pkexec|run0|runas|gsudo|setcap)( |$)/ },
      { line: /^chmod (\S*[+=]\w*s|[2467][0-7]{3} )/ },
      { line: /^start-process .*\brunas\b/i },
    ],
    matches: ['sudo ls', 'su -c id', 'chmod u+s x', 'chmod 4755 x', 'Start-Process x -Verb RunAs'],
    spares: ['chmod +x run.sh', 'chmod 0755 x', 'echo sudo', 'sum x'],
  },
  {
    name: 'system-config',
    level: 'deny',
    reason: "Changing the system's configuration is denied. Ask the user to do it.",
    patterns: [
      {
        line: /^(shutdown|reboot|halt|poweroff|mkfs\S*|fdisk|parted|wipefs|swapo(n|ff)|modprobe|insmod|rmmod)( |$)|^u?mount ./,
      },
      {
        line: /^(user(add|del|mod)|group(add|del|mod)|adduser|passwd|chsh|visudo|iptables|nft|ufw|update-alternatives)( |$)/,
      },
      {
        line: /^(bcdedit|diskpart|netsh|setx|csrutil|nvram|set-executionpolicy|reg (add|delete|import)|defaults (write|delete))( |$)/,
      },
      { line: /^(systemctl|launchctl|service \S+) (?!status|list|show|is-|cat|print)/ },
      {
        line: /^(apt|apt-get|dnf|yum|zypper|apk|snap|winget|choco) (install|add|remove|del|purge|(dist-|full-)?upgrade|autoremove)/,
      },
      {
        line: /^(dpkg|rpm)( |$)/,
        flags: [['-i', '-r', '-P', '-e', '-U', '--install', '--remove', '--purge']],
        unless: ['-q'],
      },
      { line: /^pacman( |$)/, flags: [['-S', '-R', '-U']] },
      { line: /^u?mount$/, flags: [['-a']] },
      { line: /^crontab( |$)/, unless: ['-l'] },
      { line: /^sysctl .*=/ },
      { line: /^dd .*of=\/(etc|boot|dev\/(?!null))/ },
      { line: new RegExp(`^(tee|rm|mv|chmod|chown|truncate|touch)( .*)? ${SYSTEM_OPERAND}`) },
      { line: new RegExp(`^(cp|ln|install) .* ${SYSTEM_OPERAND}\\S*$`) },
      { line: new RegExp(`^sed \\S+( .*)? ${SYSTEM_OPERAND}`), flags: [['-i', '--in-place']] },
      { line: /^git config( |$)/, flags: [['--system']], unless: ['--get', '--list', '-l'] },
    ],
    matches: [
      'systemctl restart x',
      'apt-get install -y x',
      'crontab -r',
      'sysctl -w a=1',
      'tee /etc/hosts',
      'cp x /usr/bin/x',
      'sed -i s/a/b/ ~/.bashrc',
      'mkfs.ext4 x',
      'reg add x',
    ],
    spares: [
      'systemctl status x',
      'crontab -l',
      'sysctl -a',
      'cat /etc/hosts',
      'cp /etc/hosts .',
      'cp a etc/b',
      'apt list',
    ],
  },
];
