import { until } from '../support/scratch';
import { call, read, say, shell, together, write } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

const CODE = '# 计算总价\ndef total(items):\n    return sum(items)\n\n\nprint(total([1, 2]))\n';
const REPLY =
  '我先看看 `价格.py`。\n\n| 步骤 | 状态 |\n|---|---|\n| 读取 | 完成 |\n\n```python\ndef total(): return "总价"  # 注释\n```';

describe('the look of the chat', () => {
  const w = useWorkbench({ files: { '价格.py': CODE } });

  it('takes a task in Chinese by keyboard alone', async () => {
    const steps = [
      { text: '读取文件', status: 'done' },
      { text: '修改并测试', status: 'doing' },
    ];
    w.server.script(
      together(say(REPLY), call('plan', { steps }), read('价格.py')),
      shell('node -p "6 * 7"'),
      write(
        '价格.py',
        CODE.replace('sum(items)', 'round(sum(items), 2)').replace('[1, 2]', '[1.5, 2]'),
      ),
    );
    await until(() => w.message.evaluate((box) => box === document.activeElement));
    await w.page.keyboard.insertText('请把总价四舍五入到两位小数');
    await w.page.keyboard.press('Enter');
    await w.sees('Run this command?');
    await w.assertAccessible();
    await w.tabTo(w.button('Accept'));
    await w.page.keyboard.press('Enter');
    await w.button('Open diff').waitFor();
    // Focus goes back to the message box, so that a second Enter cannot accept the next thing.
    await until(() => w.message.evaluate((box) => box === document.activeElement));
  });

  it('passes axe-core and fits in each theme, narrow and wide', () => w.inLooks('chat', 4));

  it('has a walkthrough', async () => {
    await w.button('Reject').click();
    await w.command('Welcome: Open Walkthrough');
    await w.page.locator('.quick-input-list').getByText('Getting Started with Redline').click();
    await w.page.getByText('Test before you review').first().waitFor();
    await w.screenshot('walkthrough');
  });
});
