/** What is wrong with a text that has a number such as 150.000, whose point separates thousands in much of the world. */
export function ambiguityIn(text: string): string | undefined {
  const [number] = /(?<![\d.])[1-9]\d{0,2}\.\d{3}(?![\d.])/.exec(text) ?? [];
  return (
    number && `has ${number}, which may mean ${Number(number)} or ${number.replace('.', '')}; write the one you mean`
  );
}
