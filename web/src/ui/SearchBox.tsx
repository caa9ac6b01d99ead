import { Search } from "lucide-react";

interface SearchBoxProps {
  id?: string;
  label: string;
  value: string;
  onChange: (value: string) => void;
}

export function SearchBox({ id, label, value, onChange }: SearchBoxProps) {
  return (
    <label className="relative min-w-0 grow">
      <Search size={15} className="absolute top-2 left-2.5 text-soft" />
      <input
        id={id}
        type="search"
        aria-label={label}
        placeholder={label}
        autoComplete="off"
        spellCheck={false}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        className="h-8 w-full rounded-lg pr-2 pl-8.5 -outline-offset-2 hover:bg-wash max-sm:text-base"
      />
    </label>
  );
}
