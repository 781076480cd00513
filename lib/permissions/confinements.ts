/** The kinds of sandbox that the user may ask for. */
export const confinements = ['auto', 'sealed', 'open', 'off'] as const;
