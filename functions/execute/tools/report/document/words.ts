import type { Language } from "./language.ts";

const KEYS = ["contents", "sources", "appendix", "notes", "table", "text", "continued", "noRows", "firstRows"] as const;

export type Words = Record<(typeof KEYS)[number], string>;

const PHRASES: Record<Language, string> = {
  en: "Contents|Sources|Appendix|Notes|Table|Report| (continued)|No rows|The first {shown} of {total} rows. All are in {file}.",
  zh: "目录|参考来源|附录|说明|表|报告|（续）|无数据|共 {total} 行，此处为前 {shown} 行。完整数据见 {file}。",
  "zh-Hant": "目錄|參考來源|附錄|說明|表|報告|（續）|無資料|共 {total} 列，此處為前 {shown} 列。完整資料見 {file}。",
  ja: "目次|出典|付録|注記|表|レポート|（続き）|データなし|全 {total} 行のうち先頭の {shown} 行です。全件は {file} にあります。",
  ko: "목차|출처|부록|참고 사항|표|보고서| (계속)|데이터 없음|전체 {total}행 중 처음 {shown}행입니다. 전체 데이터: {file}",
  ru: "Содержание|Источники|Приложение|Примечания|Таблица|Отчёт| (продолжение)|Нет данных|Строки 1–{shown} из {total}. Все строки: {file}.",
  de: "Inhalt|Quellen|Anhang|Hinweise|Tabelle|Bericht| (Fortsetzung)|Keine Daten|Die ersten {shown} von {total} Zeilen. Alle stehen in {file}.",
  es: "Índice|Fuentes|Anexo|Notas|Tabla|Informe| (continuación)|Sin datos|Primeras {shown} de {total} filas. Todas están en {file}.",
  fr: "Sommaire|Sources|Annexe|Notes|Tableau|Rapport| (suite)|Aucune donnée|Les {shown} premières lignes sur {total}. Toutes sont dans {file}.",
  pt: "Índice|Fontes|Anexo|Notas|Tabela|Relatório| (continuação)|Sem dados|Primeiras {shown} de {total} linhas. Todas estão em {file}.",
};

export function wordsOf(language: Language): Words {
  const phrases = PHRASES[language].split("|");
  return Object.fromEntries(KEYS.map((key, at) => [key, phrases[at]])) as Words;
}
