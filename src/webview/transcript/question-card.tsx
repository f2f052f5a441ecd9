import type { JSX } from 'preact';
import type { Question } from '../../policy/approver';
import { Answers } from '../answers';
import { Button, Field } from '../controls';
import { post } from '../host';
import { useUnsent } from '../unsent';
import { Markdown } from './markdown';

export function QuestionCard({ id, question, choices }: Question): JSX.Element {
  const [own, setOwn] = useUnsent(`answer ${id}`);
  const answer = (text: string): void => {
    post('answerQuestion', { id, answer: text });
    setOwn('');
  };
  return (
    <section class="card waiting question" aria-label="Question">
      <div class="padded">
        <Markdown text={question} />
      </div>
      <Answers>
        {choices.map((choice) => (
          <button
            key={choice}
            type="button"
            class="choice"
            onClick={({ detail }) => detail < 2 && answer(choice)}
          >
            {choice}
          </button>
        ))}
        <Field
          label="Your own answer"
          value={own}
          onInput={setOwn}
          onEnter={() => own.trim() && answer(own)}
        />
        <Button label={own.trim() ? 'Answer' : 'Skip'} onClick={() => answer(own)} />
      </Answers>
    </section>
  );
}
